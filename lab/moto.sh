#!/usr/bin/env bash
# moto, an imitation of the AWS APIs, from conda-forge. Needs micromamba.
#
#   install      fetch it into $MOTO_DIR (once)
#   serve PORT   install it, then run it on 127.0.0.1 until this process is ended
set -euo pipefail

MOTO=5.1.22
MOTO_DIR=${MOTO_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/ebbtide-moto-$MOTO}

die() { echo "moto.sh: $*" >&2; exit 1; }

install() (
  mkdir -p "$MOTO_DIR"
  exec 9>"$MOTO_DIR/lock" && flock 9 # several test files may start at once
  [[ ! -e $MOTO_DIR/complete ]] || return 0
  command -v micromamba >/dev/null || die "micromamba is needed to install moto"
  rm -rf "$MOTO_DIR/conda"
  micromamba create -q -y -p "$MOTO_DIR/conda" --override-channels -c conda-forge \
    python=3.12 moto="$MOTO" flask flask-cors >&2
  touch "$MOTO_DIR/complete"
)

case ${1:-} in
  install) install ;;
  serve)
    [[ ${2:-} =~ ^[0-9]+$ ]] || die "usage: serve PORT"
    install
    # A clean environment: it must see none of the user's own AWS settings.
    exec env -i PATH="$MOTO_DIR/conda/bin" HOME="$MOTO_DIR" AWS_EC2_METADATA_DISABLED=true \
      "$MOTO_DIR/conda/bin/moto_server" -H 127.0.0.1 -p "$2" ;;
  *) sed -n '2,/^set /s/^# \?//p' "$0" >&2; exit 2 ;;
esac
