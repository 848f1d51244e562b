#!/usr/bin/env bash
# Checks the files in deploy/ as far as one can without systemd or a Docker engine.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/servers/install.sh
. tests/servers/install.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

debian_packages /usr/bin/systemd-analyze systemd
debian_packages /bin/kill procps
# The programs that a unit names must exist. An unknown key is only a warning, so nothing may be printed.
sed 's|^ExecStart=/usr/local/bin/tributary |ExecStart=/bin/true |' deploy/tributary.service >"$scratch/tributary.service"
systemd-analyze verify "$scratch/tributary.service" 2>&1 | diff /dev/null -

compose=("$(conda_program docker-compose 5.5.1)" --file deploy/compose.yaml --env-file /dev/null config)
STORE_PASSWORD=one ADMIN_TOKEN=two "${compose[@]}" --services | sort | diff <(printf '%s\n' daemon-1 daemon-2 store) -
for secret in STORE_PASSWORD ADMIN_TOKEN; do
  if env STORE_PASSWORD=one ADMIN_TOKEN=two "$secret=" "${compose[@]}" --quiet 2>/dev/null; then
    echo "deploy/compose.yaml would start without $secret" >&2
    exit 1
  fi
done
