#!/usr/bin/env bash
# Checks that the README's test command builds nothing again that its first command built.
# Cargo builds a crate once for each set of features, and then again every crate that uses it.
set -euo pipefail
cd "$(dirname "$0")/.."

# usage: crates ARGUMENT...    Prints each crate with its features.
crates() {
  cargo tree --locked --prefix none --format '{p} {f}' "$@" | sed 's/ (\*)$//' | sort -u
}

again=$(comm -23 <(crates --edges normal,build) <(crates --workspace --edges normal,build,dev))
if [ -n "$again" ]; then
  echo "With the tests, these crates get more features. Ask for those in Cargo.toml too:" >&2
  echo "$again" >&2
  exit 1
fi
