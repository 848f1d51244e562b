#!/usr/bin/env bash
# Builds Tributary from what `cargo package` gives and nothing else, syncs the sample with it, and
# has it make connectors.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo package --workspace --exclude xtask --no-verify --allow-dirty --locked --quiet --target-dir "$scratch"
cd "$scratch"
patches=()
for crate in package/*.crate; do
  # With today's times, or Cargo would take an earlier build of them to be fresh.
  tar -xzmf "$crate"
  folder=$(basename "$crate" .crate)
  case $folder in
    tributary-sdk-*) test -f "$folder/wit/connector.wit" ;;
    tributary-[0-9]*) binary=$folder ;;
    *) patches+=(--config "patch.crates-io.${folder%-*}.path='$scratch/$folder'") ;;
  esac
done
cargo install --path "$binary" "${patches[@]}" --debug --locked --quiet --root . --target-dir "$target"

mkdir empty
cd empty
../bin/tributary init --sample
XDG_CACHE_HOME=$scratch/cache ../bin/tributary sync
../bin/tributary show orders | grep 'customer_id.*customers'

bash "$checkout/tests/sdk.sh" ../bin/tributary
