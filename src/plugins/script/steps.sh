# shellcheck shell=sh disable=SC2154
# Runs an attempt's steps under any POSIX shell. program.ts puts the settings before it and the steps after.
# container.sh or host.sh supplies _ebb_open, _ebb_find, _ebb_measure and _ebb_linger.
# Names start with _ebb_, because assigning to a variable that the job exported would change it for the steps.

_ebb_code=0 _ebb_failed='' _ebb_halt='' _ebb_settled='' _ebb_expired='' _ebb_timer='' _ebb_key='' _ebb_reset=''
_ebb_released=''

# A job may have replaced PATH.
_ebb_tool() { PATH="$PATH:/usr/bin:/bin" "$@"; }
_ebb_nap() { _ebb_tool sleep 0.1 || _ebb_tool sleep 1; }

# The token can be read from the command line, but the key exists only in this shell's memory.
_ebb_mark() { printf '\036ebbtide:%s:%s %s\n' "$_ebb_token" "$_ebb_key" "$*"; }

# _ebb_find lists parents first: a shell whose child died before its own signal came would end without its trap.
_ebb_signal() {
  _ebb_find
  # shellcheck disable=SC2086
  [ -n "$_ebb_pids" ] && { kill -s "$1" $_ebb_pids || :; }
}

# Again while any is found, since a process may fork between being listed and being killed.
_ebb_kill_all() { for _ebb_pass in 1 2 3 4 5; do _ebb_signal KILL || return 0; done; }

_ebb_countdown() { # SECONDS SIGNAL
  _ebb_left=$1 _ebb_due=$(($(_ebb_tool date +%s) + $1))
  until _ebb_tool sleep "$_ebb_left"; do
    # Either there is no sleep, or a step ran something like `pkill sleep`.
    [ $? -gt 128 ] || return 0
    _ebb_left=$((_ebb_due - $(_ebb_tool date +%s)))
    [ "$_ebb_left" -gt 0 ] || break
  done
  kill -s "$2" $$
}

_ebb_disarm() {
  [ -z "$_ebb_timer" ] || kill -s KILL "$_ebb_timer"
  _ebb_timer=
}

# Started from a subshell, so that a trap which calls this does not change $! under a step that is starting.
_ebb_arm() {
  _ebb_disarm
  _ebb_timer=$(exec 9>&-; (exec >/dev/null; _ebb_countdown "$@") & echo $!)
}

_ebb_on_halt() {
  _ebb_woken=1
  [ -z "$_ebb_halt" ] || return 0
  _ebb_halt=$1
  _ebb_arm "$_ebb_grace" USR2
  _ebb_signal TERM
}

_ebb_on_grace_end() {
  _ebb_woken=1 _ebb_expired=1 _ebb_timer=
  [ -z "$_ebb_settled" ] || _ebb_mark warn cleanup
  _ebb_kill_all
}

# A step's shell dies of SIGTERM at once, while its children may still be finishing. Clean-up steps come after them.
_ebb_settle() {
  [ -n "$_ebb_halt" ] && [ -z "$_ebb_settled" ] || return 0
  while [ -z "$_ebb_expired" ] && _ebb_find && [ -n "$_ebb_pids" ]; do _ebb_nap; done
  _ebb_arm "$_ebb_grace" USR2
  _ebb_settled=1 _ebb_expired=
}

# An image may have no date.
_ebb_clock() {
  read -r _ebb_now _ebb_idle </proc/uptime || _ebb_now=$(_ebb_tool date +%s)
  _ebb_now=${_ebb_now%.*}
}

_ebb_hold() { # NAME SECONDS
  [ "$2" -gt 0 ] || return 0
  _ebb_mark hold "$1"
  _ebb_clock
  _ebb_until=$((_ebb_now + $2)) _ebb_told=$_ebb_now
  until [ -e "$_ebb_dir/release-$1" ]; do
    _ebb_clock
    [ -z "$_ebb_halt" ] && [ "$_ebb_now" -le "$_ebb_until" ] || return 1
    # The log may be rotated before anyone has read the mark.
    [ $((_ebb_now - _ebb_told)) -lt 5 ] || { _ebb_mark hold "$1"; _ebb_told=$_ebb_now; }
    _ebb_nap
  done
  _ebb_released=$1
}

_ebb_exec() {
  # env would take such a name for an assignment, and succeed without running anything.
  case $1 in *=*) exec "$@" ;; esac
  # shellcheck disable=SC2086
  exec $_ebb_reset "$@"
}

_ebb_sh() { # FILE HAS_PIPE
  # shellcheck disable=SC3040
  if (set -o pipefail) 2>/dev/null; then _ebb_exec /bin/sh -eo pipefail "$1"; fi
  [ -z "$2" ] || _ebb_mark warn pipefail
  _ebb_exec /bin/sh -e "$1"
}

_ebb_bash_or_sh() {
  if _ebb_bash=$(_ebb_tool command -v bash); then _ebb_exec "$_ebb_bash" -eo pipefail "$1"; fi
  _ebb_sh "$@"
}

_ebb_begin() {
  trap '_ebb_on_halt stop' TERM INT HUP
  trap '_ebb_timer=; _ebb_on_halt timeout' USR1
  trap _ebb_on_grace_end USR2
  _ebb_open
  # Keeps the shell's own notes, such as "Terminated", out of the log.
  exec 2>/dev/null
  read -r _ebb_key </proc/sys/kernel/random/uuid
  _ebb_mark begin
  # A background command ignores SIGINT, and only some shells can undo that themselves.
  if /usr/bin/env --default-signal=INT,QUIT true; then _ebb_reset='/usr/bin/env --default-signal=INT,QUIT'; fi
}

_ebb_give_up() {
  _ebb_halt=${_ebb_halt:-$1}
  _ebb_finish
}

_ebb_before_steps() {
  _ebb_hold before "$_ebb_hold_before" || _ebb_give_up hold
  [ -z "$_ebb_halt" ] || _ebb_finish
  [ "$_ebb_timeout" -gt 0 ] || return 0
  _ebb_tool sleep 0 || _ebb_mark warn nosleep
  [ -n "$_ebb_halt" ] || _ebb_arm "$_ebb_timeout" USR1
}

_ebb_step() { # INDEX WHEN [ARGUMENT...]
  _ebb_settle
  _ebb_halt_before=$_ebb_halt
  case $2:$_ebb_halt:${_ebb_failed:+failed} in
    success:: | failure::failed | failure:timeout:* | always:*) [ -z "$_ebb_expired" ] || return 0 ;;
    *) return 0 ;;
  esac
  _ebb_mark start "$1"
  (trap - INT QUIT; _ebb_index=$1; shift 2; "_ebb_launch_$_ebb_index" "$@") </dev/null 2>&1 9>&- &
  _ebb_step_pid=$!
  # A halt that came just before the fork has missed this process.
  [ "$_ebb_halt" = "$_ebb_halt_before" ] || kill -s TERM "$_ebb_step_pid"
  _ebb_status=''
  while :; do
    _ebb_woken=
    wait "$_ebb_step_pid"
    _ebb_waited=$?
    # After a trap, 127 means that the wait before it had already collected the step.
    [ "$_ebb_waited" = 127 ] && [ -n "$_ebb_status" ] || _ebb_status=$_ebb_waited
    if [ -z "$_ebb_woken" ] || [ "$_ebb_waited" -le 128 ]; then break; fi
  done
  _ebb_settle
  _ebb_mark end "$1" "$_ebb_status"
  if [ "$_ebb_status" != 0 ] && [ -z "$_ebb_failed" ]; then _ebb_failed=$1 _ebb_code=$_ebb_status; fi
}

# A step's output may still be on its way through a process that it left behind, as after `exec > >(ts)`.
_ebb_drain() {
  for _ebb_pass in 1 2 3 4 5 6 7 8 9 10; do
    _ebb_find
    [ -n "$_ebb_pids" ] || return 0
    _ebb_nap
  done
  _ebb_mark warn leftovers
}

# The token comes again after the outputs, so that a report which is cut short can be told.
_ebb_write_report() {
  if [ "$_ebb_code" != 0 ] || [ "$_ebb_outputs_bytes" = 0 ]; then echo "$1" && return; fi
  echo "$1 outputs=1"
  _ebb_tool head -c "$_ebb_outputs_bytes" "$_ebb_dir/outputs"
  echo "ebbtide:$_ebb_token $?"
}

_ebb_finish() {
  # The result is fixed from here on: a signal only cuts the last hold short.
  trap '_ebb_halt=stop' TERM INT HUP
  trap : USR1 USR2
  _ebb_ending=$_ebb_halt
  case $_ebb_ending in
    timeout) _ebb_code=124 ;;
    stop) _ebb_code=143 ;;
    ?*) _ebb_code=125 ;;
  esac
  [ -n "$_ebb_ending" ] || _ebb_drain
  _ebb_disarm
  _ebb_measure
  _ebb_kill_all
  case $_ebb_ending in '' | timeout) _ebb_halt='' && _ebb_hold after "$_ebb_hold_after" ;; esac
  _ebb_write_report "ebbtide:$_ebb_token code=$_ebb_code halt=$_ebb_ending step=$_ebb_failed $_ebb_usage" >"$_ebb_report"
  _ebb_mark finish
  _ebb_linger
  exit "$_ebb_code"
}
