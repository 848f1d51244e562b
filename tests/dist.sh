#!/usr/bin/env bash
# Installs the wheel and the tarball in dist/ as a user with no Rust would, and uses them.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/servers/install.sh
. tests/servers/install.sh
dist=$PWD/dist
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache

# usage: without_rust COMMAND...    Runs it with a PATH that has only Python.
without_rust() {
  PATH=$scratch/path "$@"
}
mkdir path
ln -s "$(python3 -c 'import sys; print(sys.executable)')" path/python3

# usage: try_sample BINARY
try_sample() (
  cd "$(mktemp -d -p "$scratch")"
  without_rust "$1" init --sample
  without_rust "$1" sync
  without_rust "$1" insights shop >insights.txt
  grep 'returns.*order_items' insights.txt
)

echo '== The wheel'
wheel=$(echo "$dist"/tributary_catalog-*.whl)
python3 -m venv venv
without_rust venv/bin/pip install --quiet --no-index "$wheel"
try_sample "$scratch/venv/bin/tributary"
find venv -name THIRD-PARTY-LICENSES.txt -exec cmp "$dist/THIRD-PARTY-LICENSES.txt" {} \; -print | grep dist-info

echo "== The wheel's extra, with its environment off the PATH as uv and pipx leave it"
without_rust venv/bin/pip install --quiet "${wheel}[python]"
without_rust venv/bin/tributary connector new acme-crm --lang python
(cd acme-crm && without_rust "$scratch/venv/bin/tributary" connector build && test -s dist/acme-crm.wasm)

echo '== The tarball'
mkdir unpacked
tar -xzf "$dist"/tributary-*.tar.gz -C unpacked --strip-components 1
try_sample "$scratch/unpacked/tributary"
bash -c '. unpacked/completions/tributary.bash && complete -p tributary'
# One crate of the host, and one that only the bundled connectors use.
grep '^wasmtime v.*: Apache-2.0' unpacked/THIRD-PARTY-LICENSES.txt
grep '^wit-bindgen v.*: Apache-2.0' unpacked/THIRD-PARTY-LICENSES.txt
