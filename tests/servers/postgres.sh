#!/usr/bin/env bash
# usage: postgres.sh DIR PORT [CERTIFICATES] [SETTINGS] [VERSION]
# Starts PostgreSQL on loopback, writes DIR/pid and prints its URL. A VERSION comes from conda-forge. Without one,
# the build is Debian's, or the one in PGBIN.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
if [ -z "${PGBIN:-}" ]; then
  debian_packages '/usr/lib/postgresql/*/bin/initdb' postgresql
  PGBIN=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
fi
own_folder "$1" "${3:-}"
if [ -n "${5:-}" ]; then
  # It is installed beside its data, since the server's user may not be able to enter the folder of tools.
  PGBIN=$1/build/bin
  [ -x "$PGBIN/initdb" ] || micromamba create -q -y -r "$TOOLS/mamba" -p "$1/build" -c conda-forge "postgresql=$5" >&2
fi

if [ ! -d data ]; then
  install -m 644 <(echo test) password
  unprivileged "$PGBIN/initdb" -D data -U postgres --pwfile=password --auth-local=trust --auth-host=scram-sha-256 \
    -E UTF8 --locale=C.UTF-8 --no-sync >init.log
fi
settings="-p $2 -k $1 -c listen_addresses=127.0.0.1 -c fsync=off -c max_connections=300 -c max_locks_per_transaction=1024"
if [ -n "${3:-}" ]; then
  settings+=" -c ssl=on -c ssl_ca_file=$1/ca.pem -c ssl_cert_file=$1/server.pem -c ssl_key_file=$1/server.key"
  # With room for the statements of all the tests, or one could push another's out.
  settings+=" -c shared_preload_libraries=pg_stat_statements -c pg_stat_statements.max=200000"
  sed -i '1i hostssl all by_certificate 127.0.0.1/32 cert' data/pg_hba.conf
  # The owner of the tests' stores has no password, as hashing one takes a debug build long.
  sed -i '1i host all stores 127.0.0.1/32 trust' data/pg_hba.conf
  unprivileged "$PGBIN/postgres" --single -D data postgres <<<'CREATE ROLE stores LOGIN CREATEDB' >>init.log 2>&1
fi
unprivileged "$PGBIN/pg_ctl" -D data -l log -w -s start -o "$settings ${4:-}" </dev/null
head -1 data/postmaster.pid >pid
echo "postgres://postgres:test@127.0.0.1:$2"
