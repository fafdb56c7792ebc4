#!/bin/sh
# A pool of three pretend machines: one is on while a file of its name exists.
# For real ones, rewrite these three functions with ipmitool, qm, wakeonlan or a cloud's CLI.
set -eu

power=${POWER_DIR:-${TMPDIR:-/tmp}/ebbtide-example-power}
is_on() { [ -e "$power/$1" ]; }
switch_on() { mkdir -p "$power" && touch "$power/$1"; }
switch_off() { rm -f "$power/$1"; }

list() {
  machines=
  for id in rack-1 rack-2 rack-3; do
    if is_on "$id"; then state=running; else state=off; fi
    machines="${machines:+$machines, }{\"id\": \"$id\", \"state\": \"$state\"}"
  done
  echo "{\"groups\": [{\"name\": \"rack\", \"machines\": [$machines]}]}"
}

case ${1:-} in
  list) list ;;
  start) switch_on "$EBBTIDE_MACHINE" ;;
  stop) switch_off "$EBBTIDE_MACHINE" ;;
  *) echo "usage: machines.sh list|start|stop" >&2; exit 2 ;;
esac
