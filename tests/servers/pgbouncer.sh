#!/usr/bin/env bash
# usage: pgbouncer.sh DIR PORT POSTGRES_PORT
# Starts PgBouncer in transaction mode on loopback, without TLS; writes DIR/pid and prints its URL.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
debian_packages /usr/sbin/pgbouncer pgbouncer
mkdir -p "$1"
echo '"postgres" "test"' >"$1/users"
cat >"$1/pgbouncer.ini" <<INI
[databases]
* = host=127.0.0.1 port=$3

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $2
unix_socket_dir =
auth_type = scram-sha-256
auth_file = $1/users
pool_mode = transaction
default_pool_size = 1
logfile = $1/log
pidfile = $1/pid
INI
own_folder "$1"
unprivileged /usr/sbin/pgbouncer -q -d pgbouncer.ini </dev/null >start.log 2>&1
for _ in $(seq 100); do
  if grep -qs 'process up' log; then
    echo "postgres://postgres:test@127.0.0.1:$2"
    exit
  fi
  sleep 0.1
done
cat start.log log >&2
exit 1
