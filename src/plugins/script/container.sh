# shellcheck shell=sh disable=SC2154
# What steps.sh needs inside a container. Only shell built-ins are used, since an image may hold little else.

_ebb_field() { # FILE [KEY]: the number after KEY, or the file's only number
  _ebb_value=
  [ -r "$1" ] || return 1
  while read -r _ebb_name _ebb_number; do
    case $2 in
      '') _ebb_value=$_ebb_name ;;
      "$_ebb_name") _ebb_value=$_ebb_number ;;
    esac
  done <"$1"
  [ -n "$_ebb_value" ]
}

# A privileged container sees the node's whole tree, in which its own group has to be looked up.
_ebb_cgroup() { # CONTROLLER FILE [KEY]: the controller is empty for cgroup v2
  _ebb_value='' _ebb_own=
  while IFS=: read -r _ebb_id _ebb_controllers _ebb_path; do
    case ,$_ebb_controllers, in *,"$1",*) _ebb_own=$_ebb_cgroups/$1$_ebb_path ;; esac
  done <"$_ebb_own_cgroups"
  [ -n "$_ebb_own" ] || return 1
  [ -d "$_ebb_own" ] || _ebb_own=$_ebb_cgroups/$1
  _ebb_field "$_ebb_own/$2" "$3"
}

_ebb_measure() {
  _ebb_usage=
  if _ebb_cgroup '' cpu.stat usage_usec; then
    _ebb_usage="cpu_us=$_ebb_value"
  elif _ebb_cgroup cpuacct cpuacct.usage; then
    _ebb_usage="cpu_ns=$_ebb_value"
  fi
  _ebb_cgroup '' memory.peak || _ebb_cgroup memory memory.max_usage_in_bytes
  _ebb_usage="$_ebb_usage memory=$_ebb_value"
  _ebb_cgroup '' memory.events oom_kill || _ebb_cgroup memory memory.oom_control oom_kill
  _ebb_usage="$_ebb_usage oom=$_ebb_value"
}

# With no volume, only root may write where the workspace usually is.
_ebb_move_in() {
  if true >"$_ebb_dir/step-0" && [ -w "$_ebb_workspace" ]; then return 0; fi
  for _ebb_dir in /var/tmp/ebbtide /tmp/ebbtide /dev/shm/ebbtide; do
    _ebb_workspace=$_ebb_dir/work
    if _ebb_tool mkdir -p "$_ebb_workspace"; then break; fi
  done
  export EBBTIDE_WORKSPACE="$_ebb_workspace"
}

_ebb_open() {
  _ebb_move_in 2>/dev/null
  # A user that the image does not know gets / as its home, where tools cannot write.
  [ "${HOME:-/}" != / ] || export HOME="$_ebb_dir"
  _ebb_field /proc/self/io wchar:
  _ebb_written=$_ebb_value
}

# As pid 1, every process is the job's. Where the Pod shares its processes, only those of this session are.
# A pattern for each length puts them in the order of their numbers, and so of their age.
_ebb_find() {
  _ebb_pids=
  for _ebb_file in /proc/[0-9]/stat /proc/[0-9]?/stat /proc/[0-9]??/stat /proc/[0-9]???/stat \
    /proc/[0-9]????/stat /proc/[0-9]?????/stat /proc/[0-9]??????/stat; do
    read -r _ebb_stat <"$_ebb_file" || continue
    _ebb_pid=${_ebb_stat%% *}
    # shellcheck disable=SC2086
    set -- ${_ebb_stat##*) }
    case $1:$_ebb_pid:$2 in Z:* | *:$$:* | *:"${_ebb_timer:-none}":* | *:"${_ebb_timer:-none}") continue ;; esac
    if [ $$ = 1 ] || [ "$4" = $$ ]; then _ebb_pids="$_ebb_pids $_ebb_pid"; fi
  done
}

# When a container exits, containerd may drop output that it has not written down yet.
_ebb_linger() {
  # Whoever ended the last hold has read its mark, and so all that came before.
  [ "$_ebb_released" != after ] || return 0
  if _ebb_field /proc/self/io wchar: && [ $((_ebb_value - _ebb_written)) -lt 8192 ]; then return 0; fi
  _ebb_tool sleep 1
}
