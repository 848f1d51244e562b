#!/usr/bin/env bash
# usage: mysql.sh DIR PORT CERTIFICATES mysql|mariadb [VERSION]
# Starts conda-forge's MySQL or Debian's MariaDB on loopback, writes DIR/pid and prints its URL.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
mkdir -p "$1"
cd "$1"

common=(--no-defaults --user="$(id -un)" --datadir="$1/data")
if [ "$4" = mariadb ]; then
  debian_packages /usr/sbin/mariadbd mariadb-server
  [ -d data ] || mariadb-install-db "${common[@]}" --skip-test-db --skip-name-resolve >init.log 2>&1
  server=(/usr/sbin/mariadbd "${common[@]}" --character-set-server=utf8mb4 --performance-schema=ON)
else
  version=${5:-${MYSQL_VERSION:-8.4}}
  # The package had another name before MySQL 8.
  if [ "$version" = 5.7 ]; then package=mysql; else package=mysql-server; fi
  mysqld=$TOOLS/mysql-$version/bin/mysqld
  [ -x "$mysqld" ] ||
    micromamba create -q -y -r "$TOOLS/mamba" -p "$TOOLS/mysql-$version" -c conda-forge "$package=$version" >&2
  [ -d data ] || "$mysqld" "${common[@]}" --initialize-insecure >init.log 2>&1
  # The X plugin would listen on every interface.
  server=("$mysqld" "${common[@]}" --loose-mysqlx=OFF --skip-log-bin)
fi
cat >init.sql <<'SQL'
CREATE USER IF NOT EXISTS 'test'@'127.0.0.1' IDENTIFIED BY 'test';
GRANT ALL ON *.* TO 'test'@'127.0.0.1' WITH GRANT OPTION;
SQL
setsid "${server[@]}" --bind-address=127.0.0.1 --port="$2" --socket="$1/socket" --skip-name-resolve \
  --init-file="$1/init.sql" --innodb-flush-log-at-trx-commit=0 --secure-file-priv="$1" \
  --ssl-ca="$3/ca.pem" --ssl-cert="$3/server.pem" --ssl-key="$3/server.key" </dev/null >log 2>&1 &
echo $! >pid
# The line of conda-forge's MySQL 5.7 that says so is blank.
await grep -E 'ready for connections|End of list of non-natively partitioned tables' log
echo "mysql://test:test@127.0.0.1:$2"
