#!/usr/bin/env bash
# For the `command` provider: an elastic group of the lab's real kubelets, each of which boots for $BOOT_SECONDS first.
# It keeps a file for each machine in $MACHINES, and needs the lab's own LAB_NAME and LAB_DIR.
set -euo pipefail
cluster=$(dirname "$(realpath "$0")")/cluster.sh
cd "$MACHINES"

case $1 in
list)
  machines=$(for id in *; do [[ ! -e $id ]] || printf '{"id":"%s","state":"%s"}\n' "$id" "$(<"$id")"; done | paste -sd,)
  template='{"allocatable":{"cpu":1,"memory":"1Gi"},"labels":{"pool":"lab"}}'
  echo "{\"groups\":[{\"name\":\"lab\",\"createUpTo\":4,\"template\":$template,\"machines\":[$machines]}]}"
  ;;
start)
  echo running >.new.$$ && mv .new.$$ "$EBBTIDE_MACHINE"
  setsid bash -c 'sleep "$1" && "$2" node-up "$3" 1 1Gi pool=lab' - "$BOOT_SECONDS" "$cluster" "$EBBTIDE_MACHINE" \
    </dev/null &>>.log &
  ;;
stop)
  "$cluster" node-down "$EBBTIDE_MACHINE"
  rm "$EBBTIDE_MACHINE"
  ;;
esac
