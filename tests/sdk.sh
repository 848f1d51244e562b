#!/usr/bin/env bash
# usage: tests/sdk.sh BINARY
# Makes, builds, tests and syncs a connector in each language, as an outsider would. Then runs the
# tests of the Python SDK and of the two examples.
set -euo pipefail
TRIBUTARY=$(realpath "${1:?usage: tests/sdk.sh BINARY}")
cd "$(dirname "$0")/.."
checkout=$PWD
# shellcheck source=tests/servers/install.sh
. tests/servers/install.sh

python=$(authoring_python)
PATH=$(cargo xtask compiler):$(dirname "$python"):$PATH
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")/authored
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TRIBUTARY CARGO_TARGET_DIR XDG_CACHE_HOME=$scratch/cache PYTHONDONTWRITEBYTECODE=1 INSTA_UPDATE=no

# usage: build_and_sync TABLE COLUMN    Of the project in this folder, into an empty catalog.
build_and_sync() {
  rm -rf .tributary
  test "$("$TRIBUTARY" connector build | tail -1)" -ef dist/acme-crm.wasm
  "$TRIBUTARY" connector test
  "$TRIBUTARY" sync
  "$TRIBUTARY" show "$1" | grep "$2"
}

# usage: try_guide PAGE LANGUAGE FILE    Puts the page's first connector in the project's place.
try_guide() {
  awk -v fence='```'"$2" 'inside && /^```/ { exit } inside; $0 == fence { inside = 1 }' "$checkout/docs/$1" >"$3"
  test "$(wc -l <"$3")" -lt 40
  printf '[sources.sky]\nconnector = "dist/acme-crm.wasm"\n' >catalog.toml
  build_and_sync planets mass
}

timeless_export() {
  "$TRIBUTARY" export | sed -E 's/"(create|update)Time":"[^"]*"//g'
}

echo '== Rust'
"$TRIBUTARY" connector new "$scratch/rust/acme-crm"
cd "$scratch/rust/acme-crm"
cargo test --quiet
cargo fmt --check
cargo clippy --quiet --all-targets -- -D warnings
build_and_sync orders customer_id
timeless_export >"$scratch/wasm.jsonl"

library=$("$TRIBUTARY" connector build --native | tail -1)
sed -i "s|^connector = .*|connector = '$library'\ntrusted = true|" catalog.toml
rm -r .tributary
"$TRIBUTARY" sync
timeless_export | diff "$scratch/wasm.jsonl" -
try_guide connectors/writing.md rust src/lib.rs

echo '== Python'
"$TRIBUTARY" connector new "$scratch/python/acme-crm" --lang python
cd "$scratch/python/acme-crm"
pytest -q
build_and_sync orders customer_id
try_guide connectors/python.md python connector.py

echo '== The Python SDK and the examples'
cd "$checkout"
pytest -q -p no:cacheprovider sdk/python
pytest -q -p no:cacheprovider examples/superset
pytest -q -p no:cacheprovider examples/delta-sharing
