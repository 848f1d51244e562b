#!/usr/bin/env bash
# Installs dbt with its adapters for DuckDB and PostgreSQL, and prints its path.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
mapfile -t packages <"$(dirname "$0")/../../examples/dbt/requirements.txt"
python=$(python_with dbt "${packages[@]}" dbt-postgres==1.11.0)
echo "$(dirname "$python")/dbt"
