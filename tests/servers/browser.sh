#!/usr/bin/env bash
# Installs Chromium, and prints the path of a Python that drives it.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
command -v chromium >/dev/null || debian_packages /usr/bin/chromium chromium
python_with browser playwright==1.66.1 pytest==9.2.0
