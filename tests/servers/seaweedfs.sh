#!/usr/bin/env bash
# usage: seaweedfs.sh DIR PORT
# Starts conda-forge's SeaweedFS on loopback, writes DIR/pid and prints the URL of its Iceberg REST
# catalog, whose prefix is "lake". It also takes the next four ports (S3 first), and those plus 10,000.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
debian_packages /usr/bin/curl curl
[ -x "$TOOLS/seaweedfs/bin/weed" ] ||
  micromamba create -q -y -r "$TOOLS/mamba" -p "$TOOLS/seaweedfs" -c conda-forge seaweedfs=4.18 >&2
mkdir -p "$1/data"
cd "$1"

all='"actions": ["Admin", "Read", "Write", "List", "Tagging"]'
keys='"credentials": [{"accessKey": "test", "secretKey": "testsecret"}]'
echo "{\"identities\": [{\"name\": \"test\", $keys, $all}, {\"name\": \"anonymous\", $all}]}" >s3.json
# An empty environment keeps the caller's AWS settings out.
weed=(env -i HOME="$1" TMPDIR="$1" AWS_EC2_METADATA_DISABLED=true "$TOOLS/seaweedfs/bin/weed")
setsid "${weed[@]}" server -dir="$1/data" -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none \
  -s3 -s3.port.iceberg="$2" -s3.port=$(($2 + 1)) -master.port=$(($2 + 2)) -volume.port=$(($2 + 3)) -filer \
  -filer.port=$(($2 + 4)) -filer.localSocket="$1/filer.sock" -s3.localSocket="$1/s3.sock" -master.volumeSizeLimitMB=256 \
  -volume.max=100 -volume.preStopSeconds=0 -s3.config="$1/s3.json" </dev/null >log 2>&1 &
echo $! >pid
url=http://127.0.0.1:$2
await curl -sf --noproxy '*' "$url/v1/config"
echo 's3tables.bucket -create -name lake -account admin' | timeout 30 "${weed[@]}" shell -master=127.0.0.1:$(($2 + 2)) >bucket.log 2>&1
await curl -sf --noproxy '*' "$url/v1/lake/namespaces"
echo "$url"
