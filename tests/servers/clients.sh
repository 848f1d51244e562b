#!/usr/bin/env bash
# Installs the Python clients of Hive and Iceberg, and prints the path of a Python that has them.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
if [ ! -e "$TOOLS/py/.done" ]; then
  python3 -m venv "$TOOLS/py"
  "$TOOLS/py/bin/pip" install -q 'pyiceberg[pyarrow,pyiceberg-core]==0.12.0' pymetastore==0.4.2 >&2
  touch "$TOOLS/py/.done"
fi
echo "$TOOLS/py/bin/python"
