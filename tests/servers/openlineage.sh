#!/usr/bin/env bash
# Installs OpenLineage's client, dbt with `dbt-ol`, and Google's lineage client. Prints the folder of their programs.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
python=$(python_with openlineage dbt-core==1.11.16 dbt-postgres==1.11.0 openlineage-dbt==1.54.0 \
  openlineage-python==1.54.0 google-cloud-datacatalog-lineage==0.7.1)
dirname "$python"
