# shellcheck shell=bash
# Sourced by the other scripts: installs what they need.
TOOLS=${TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tributary-tools}

# usage: debian_packages FILE PACKAGE...    Installs the packages unless FILE, which may be a glob, exists.
debian_packages() {
  local sudo=()
  compgen -G "$1" >/dev/null && return
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -q >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${@:2}" >&2
}

# usage: python_with NAME PACKAGE...    Prints the path of a Python that has the packages, installing them if need be.
python_with() {
  local venv=$TOOLS/$1
  if ! cmp -s <(echo "${@:2}") "$venv/.done"; then
    python3 -m venv "$venv" && "$venv/bin/pip" install -q "${@:2}" >&2 || return
    echo "${@:2}" >"$venv/.done"
  fi
  echo "$venv/bin/python"
}

# usage: conda_program NAME VERSION    Prints the path of a program of conda-forge, installing it if need be.
conda_program() {
  local folder=$TOOLS/$1-$2
  [ -x "$folder/bin/$1" ] || micromamba create -q -y -r "$TOOLS/mamba" -p "$folder" -c conda-forge "$1=$2" >&2 || return
  echo "$folder/bin/$1"
}

# Prints the path of a Python that builds and tests connectors.
authoring_python() {
  python_with authoring componentize-py==0.25.1 pytest==9.2.0 delta-sharing==1.4.2 sqlglot==30.41.0
}

# PostgreSQL and PgBouncer refuse to run as root.
unprivileged() {
  if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$@"; else "$@"; fi
}

# usage: own_folder DIR [CERTIFICATES]    Enters a new folder, with a copy of the certificates, that
# `unprivileged` can write.
own_folder() {
  mkdir -p "$1"
  cd "$1" || return
  [ -z "${2:-}" ] || install -m 600 "$2"/{ca.pem,server.pem,server.key} .
  [ "$(id -u)" != 0 ] || chown -R postgres: .
}

# usage: await COMMAND...    Waits until the command succeeds, for the server whose `pid` and `log` are here.
await() {
  for _ in $(seq 1200); do
    "$@" >/dev/null 2>&1 && return
    kill -0 "$(cat pid)" 2>/dev/null || break
    sleep 0.1
  done
  tail -30 log >&2
  return 1
}
