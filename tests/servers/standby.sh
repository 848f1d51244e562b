#!/usr/bin/env bash
# usage: standby.sh DIR PORT
# Starts PostgreSQL as a hot standby that follows no primary, writes DIR/pid and prints its URL. Its database
# `postgres` has a table `kept`, and an unlogged table `scratch`.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
url=$(bash "$scripts/postgres.sh" "$1" "$2")
psql -q "$url/postgres" -c 'CREATE TABLE kept AS SELECT 1 AS n; CREATE UNLOGGED TABLE scratch AS TABLE kept' >&2
kill -INT "$(cat "$1/pid")"
while [ -e "$1/data/postmaster.pid" ]; do sleep 0.1; done
touch "$1/data/standby.signal"
bash "$scripts/postgres.sh" "$1" "$2"
