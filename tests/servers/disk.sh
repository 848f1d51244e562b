#!/usr/bin/env bash
# usage: disk.sh DIR
# Mounts two small disks in DIR, for tests to fill, and prints DIR; or prints nothing if it may not mount.
# They are unmounted when the process in DIR/pid ends.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
mkdir -p "$1"/{embedded,postgres}
cd "$1"
for disk in embedded postgres; do
  mount -t tmpfs -o size=200m tmpfs "$disk" 2>/dev/null || exit 0
done
(own_folder postgres/tables)
bash -c 'trap "umount -l embedded postgres; exit" TERM; while sleep 0.2; do :; done' >/dev/null 2>&1 &
echo $! >pid
echo "$1"
