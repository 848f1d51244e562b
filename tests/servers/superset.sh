#!/usr/bin/env bash
# usage: superset.sh DIR PORT
# Starts Apache Superset on loopback with an empty store, writes DIR/pid and prints its URL. Its administrator is
# `admin`, with the password `test`.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
debian_packages /usr/bin/curl curl
# Superset imports rich and cachetools without requiring them, and does not start with a newer Flask-Caching.
python=$(python_with superset-6.1.0 apache-superset==6.1.0 psycopg2-binary rich cachetools flask-caching==2.3.1)
bin=$(dirname "$python")
mkdir -p "$1"
cd "$1"

cat >superset_config.py <<'PYTHON'
SECRET_KEY = "a key for tests, which guards nothing at all"
FEATURE_FLAGS = {"TAGGING_SYSTEM": True, "ENABLE_TEMPLATE_PROCESSING": True}
PREVENT_UNSAFE_DB_CONNECTIONS = False  # It would refuse SQLite.
WTF_CSRF_ENABLED = False
RATELIMIT_ENABLED = False
FAB_ADD_SECURITY_API = True
PYTHON
export SUPERSET_HOME=$PWD SUPERSET_CONFIG_PATH=$PWD/superset_config.py SCARF_ANALYTICS=false
{
  "$bin/superset" db upgrade
  "$bin/superset" fab create-admin --username admin --password test --firstname Site --lastname Admin --email admin@example.com
  "$bin/superset" init
} </dev/null >init.log 2>&1 || {
  tail -30 init.log >&2
  exit 1
}
setsid "$bin/gunicorn" --bind "127.0.0.1:$2" --threads 4 --timeout 300 'superset.app:create_app()' </dev/null >log 2>&1 &
echo $! >pid
await curl -sf --noproxy '*' "http://127.0.0.1:$2/health"
echo "http://127.0.0.1:$2"
