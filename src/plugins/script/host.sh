# shellcheck shell=sh disable=SC2154
# What steps.sh needs on a machine that it shares with other programs. It must lead a session of its own.

_ebb_leader=$$ _ebb_self=$$

_ebb_open() {
  # Only one process can create this file, so the steps run once however often the attempt is started.
  set -C
  true >"$_ebb_dir/claimed" || exit 0
  set +C
  _ebb_tool mkfifo "$_ebb_dir/pipe" "$_ebb_dir/lifeline" || exit 125
  # Output goes through a pipe, because `echo >/dev/stderr` would empty a file.
  # What no longer fits is dropped, and the log then lacks its last mark, which shows as a gap.
  (trap '' TERM INT HUP XFSZ; ulimit -f "$_ebb_output_blocks"; _ebb_tool cat || _ebb_tool cat >/dev/null) \
    <"$_ebb_dir/pipe" >>"$_ebb_dir/output" &
  _ebb_relay=$!
  # The lifeline has a reader for exactly as long as this shell lives; a pid could be reused.
  exec >"$_ebb_dir/pipe" 9<>"$_ebb_dir/lifeline"
  echo $$ >"$_ebb_dir/pid"
}

_ebb_list() {
  if [ -r /proc/self/stat ]; then
    _ebb_tool cat /proc/[0-9]*/stat
    _ebb_tool grep -lsF "EBBTIDE_WORKSPACE=$_ebb_workspace" /proc/[0-9]*/environ
  else
    _ebb_tool ps -A -o pid= -o state= -o ppid= -o pgid=
  fi
}

# The job's processes: those of the session, those that left it but kept the environment, and their descendants.
# It writes no file, since it has to work when the disk is full or the folder is gone.
_ebb_find() {
  # shellcheck disable=SC2016
  _ebb_found=$(_ebb_list | _ebb_tool awk -v leader="$_ebb_leader" -v timer="$_ebb_timer" -v relay="$_ebb_relay" '
    /^\/proc\// { split($0, part, "/"); root[part[3]] = 1; next }
    { pid = $1; sub(/^ *[0-9]+ +(\(.*\) )?/, "") }
    $1 !~ /^Z/ { parent[pid] = $2; if (leader != "" && ($3 == leader || $4 == leader)) root[pid] = 1 }
    END {
      for (pid in parent) {
        ours = depth = 0
        for (up = pid; (up in parent) && depth++ < 1000; up = parent[up]) {
          if (up == timer || up == relay) { ours = 0; break }
          if (up in root) ours = 1
        }
        if (ours) { level[depth] = level[depth] " " pid; if (depth > deepest) deepest = depth }
      }
      for (depth = 1; depth <= deepest; depth++) print level[depth]
    }')
  _ebb_pids=
  for _ebb_pid in $_ebb_found; do
    if [ "$_ebb_pid" != "$_ebb_self" ] && kill -0 "$_ebb_pid"; then _ebb_pids="$_ebb_pids $_ebb_pid"; fi
  done
}

_ebb_measure() {
  times >"$_ebb_dir/times"
  { read -r _ebb_user && read -r _ebb_user _ebb_system; } <"$_ebb_dir/times"
  _ebb_usage="cpu_user=$_ebb_user cpu_system=$_ebb_system"
}

# Nobody may be left to remove the folder.
_ebb_linger() {
  set -- "$_ebb_dir"/secret-*
  [ ! -e "$1" ] || _ebb_tool rm -f "$@"
}
