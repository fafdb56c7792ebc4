#!/usr/bin/env bash
# Runs a command where the real counterparts of meters and models can be started: lab/with-peers.sh COMMAND...
# It runs in a network namespace that holds only loopback. `--install` only installs. Needs root, Debian and micromamba.
set -euo pipefail

LIGHTGBM=${XDG_CACHE_HOME:-$HOME/.cache}/ebbtide-lightgbm
PACKAGES=(iproute2 openipmi ipmitool snmpd snmp prometheus prometheus-pushgateway)
export PATH=$PATH:/usr/sbin:/sbin

die() { echo "with-peers.sh: $*" >&2; exit 1; }

install_tools() (
  mkdir -p "$LIGHTGBM"
  exec 9>"$LIGHTGBM/lock" && flock 9
  if ! dpkg -s "${PACKAGES[@]}" &>/dev/null; then
    local apt=(apt-get -qq -y -o DPkg::Lock::Timeout=600)
    "${apt[@]}" update
    DEBIAN_FRONTEND=noninteractive "${apt[@]}" install --no-install-recommends "${PACKAGES[@]}" >/dev/null
  fi
  [[ ! -e $LIGHTGBM/complete ]] || return 0
  command -v micromamba >/dev/null || die "installing LightGBM needs micromamba"
  rm -rf "$LIGHTGBM/conda"
  micromamba create -q -y -p "$LIGHTGBM/conda" --override-channels -c conda-forge 'liblightgbm=*=cpu*' >&2
  touch "$LIGHTGBM/complete"
)

if [[ ${1:-} != --inside ]]; then
  (($# > 0)) || die "usage: with-peers.sh COMMAND..."
  ((EUID == 0)) || die "run as root"
  install_tools
  [[ $1 != --install ]] || exit 0
  exec unshare --net --mount --pid --mount-proc --kill-child "$(realpath "$0")" --inside "$@"
fi
shift

[[ $(ip -o link show up) == "" ]] || die "this is not a new network namespace"
ip link set lo up
EBBTIDE_TEST_LIGHTGBM=$LIGHTGBM/conda/lib "$@"
