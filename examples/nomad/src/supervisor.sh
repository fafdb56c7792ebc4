# The Nomad task. It waits for its turn, runs the steps and enforces the timeout, with or without Ebbtide.
# Arguments: six durations in milliseconds or "none", then each step's `when`, or "command".
start_timeout=$1 timeout=$2 grace=$3 hold_before=$4 hold_after=$5 linger=$6
shift 6

set -m # each step gets a process group, so that a signal reaches its children too
export EBBTIDE_WORKSPACE=$NOMAD_TASK_DIR/workspace
declare -A orders=() groups=()
halt='' # why the steps were cut short: stopped, timedOut, lost or startFailed
code=0 failed_step=- taken_away='' cleaning_up=''
trap 'taken_away=yes' TERM INT

# Nomad may run a task again in the same allocation, as after a reboot.
mkdir "$EBBTIDE_WORKSPACE" && cd "$EBBTIDE_WORKSPACE" || exit 1
# Nothing writes to this pipe: reading it is a sleep that starts no process.
mkfifo "$NOMAD_TASK_DIR/idle" && exec 3<>"$NOMAD_TASK_DIR/idle" || exit 1

# Refreshes the clock, the orders and the process groups.
look() {
  local uptime name value group
  read -r uptime _ </proc/uptime
  now=$((10#${uptime/./} * 10))
  while read -r name value; do orders[$name]=$value; done <"$NOMAD_SECRETS_DIR/control"
  # An empty group is forgotten at once, since its number may be given to a stranger.
  for group in "${!groups[@]}"; do kill -0 -- "-$group" 2>/dev/null || unset "groups[$group]"; done
}
tick() { read -r -t 0.1 -u 3; look; }
signal() { local group; for group in "${!groups[@]}"; do kill "-$1" -- "-$group" 2>/dev/null; done; }
deadline_in() { if [[ $1 == none ]]; then deadline=$((1 << 62)); else deadline=$((now + $1)); fi; }

# The journal says what happened; a token in the output says where. No step can know a token beforehand.
mark() {
  local token
  read -r token </proc/sys/kernel/random/uuid
  echo "$token $*" >>"$NOMAD_TASK_DIR/journal"
  printf '\036%s' "$token"
}

# After a first halt, only the clean-up's own deadline or Nomad interrupts a step.
interrupted() {
  if [[ $taken_away ]]; then halt=${halt:-lost}
  elif [[ ! $halt && ${orders[stop]} ]]; then halt=stopped
  elif ((now >= deadline)); then halt=${halt:-timedOut}
  else return 1
  fi
}

# Ends every process of the steps, and starts the time for the clean-up steps.
wind_down() {
  local end=$((now + grace))
  signal TERM
  while ((${#groups[@]} > 0 && now < end)); do tick; done
  signal KILL
  [[ $cleaning_up ]] || deadline_in "$grace"
  cleaning_up=yes
}

is_due() { # WHEN
  case $1 in
    always) true ;;
    failure) [[ $halt == timedOut || (! $halt && $code != 0) ]] ;;
    *) [[ ! $halt && $code == 0 ]] ;;
  esac
}

run_step() { # INDEX WHEN
  local pid status
  [[ $2 == command ]] || mark start "$1"
  "$BASH" "$NOMAD_TASK_DIR/launcher.sh" "$1" </dev/null 2>&1 3<&- &
  pid=$!
  groups[$pid]=yes
  while kill -0 "$pid" 2>/dev/null; do
    if interrupted; then wind_down; break; fi
    tick
  done
  wait "$pid"
  status=$?
  # Nomad may have signalled the step as well, and then its failure is not its own.
  if [[ $taken_away && $status != 0 ]]; then halt=${halt:-lost}; fi
  [[ $2 == command ]] || mark end "$1" "$status"
  if ((code == 0 && status != 0)); then
    code=$status
    [[ $2 == command ]] || failed_step=$1
  fi
}

run_steps() { # WHEN...
  local index=0 when
  deadline_in "$timeout"
  for when; do
    look
    if interrupted; then
      [[ ! $cleaning_up && ! $taken_away ]] || return
      wind_down
    fi
    if is_due "$when"; then run_step "$index" "$when"; fi
    index=$((index + 1))
  done
}

hold() { # NAME DURATION: fails unless it is released
  [[ $2 != none ]] || return 0
  mark hold "$1"
  deadline_in "$2"
  until [[ ${orders[$1]} ]]; do
    [[ ! ${orders[stop]} && ! $taken_away ]] && ((now < deadline)) || return 1
    tick
  done
}

look
deadline_in "$start_timeout"
until [[ ${orders[allocation]} ]]; do
  if interrupted; then exit 1; fi
  tick
done
# A replacement that Nomad has made ends here.
[[ ${orders[allocation]} == "$NOMAD_ALLOC_ID" ]] || exit 1

for name in "${!orders[@]}"; do
  [[ $name == secret_* ]] || continue
  (umask 077 && base64 -d <<<"${orders[$name]}" >"$NOMAD_SECRETS_DIR/$name") || exit 1
done

if hold before "$hold_before" && [[ ! ${orders[stop]} ]]; then
  run_steps "$@"
  signal KILL
  hold after "$hold_after"
elif [[ ${orders[stop]} ]]; then halt=stopped
elif [[ $taken_away ]]; then halt=lost
else halt=startFailed
fi

# The second line has the user and system time of the children. In $(...) it would be a subshell's.
times >"$NOMAD_TASK_DIR/times"
{ read -r _; read -r used; } <"$NOMAD_TASK_DIR/times"
mark result "${halt:-exited}" "$code" "$failed_step" "$used"

# A node may delete a finished allocation at any moment, and the log with it.
deadline_in "$linger"
until [[ $taken_away ]] || ((now >= deadline)); do tick; done
[[ ! $halt && $code == 0 ]]
