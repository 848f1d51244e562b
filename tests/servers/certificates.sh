#!/usr/bin/env bash
# usage: certificates.sh DIR
# Makes a private CA, a server certificate for "localhost" alone, a client's, and an unrelated CA.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
debian_packages /usr/bin/openssl openssl
mkdir -p "$1"
cd "$1"

certificate() {
  openssl req -x509 -newkey rsa:2048 -nodes -days 30 -keyout "$1.key" -out "$1.pem" -subj "/CN=$2" "${@:3}" 2>>openssl.log
}
signed=(-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE)
certificate ca "Tributary test CA"
certificate other-ca "Another CA"
certificate server localhost "${signed[@]}" -addext subjectAltName=DNS:localhost
certificate client by_certificate "${signed[@]}"
