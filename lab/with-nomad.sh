#!/usr/bin/env bash
# Runs a command against a one-node Nomad that exists only for that long: lab/with-nomad.sh COMMAND...
# Both run in a network namespace that holds only loopback, so install what the command needs beforehand.
# The command finds Nomad at $EBBTIDE_TEST_NOMAD. `--install` only installs. Needs root, Debian and micromamba.
set -euo pipefail

NOMAD=1.11.3 # another version may probe the network in ways that the settings below do not turn off
TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/ebbtide-nomad/$NOMAD
export PATH=$PATH:/usr/sbin:/sbin

die() { echo "with-nomad.sh: $*" >&2; exit 1; }

install_tools() {
  local apt=(apt-get -qq -y -o DPkg::Lock::Timeout=600)
  if ! command -v ip >/dev/null; then
    "${apt[@]}" update
    DEBIAN_FRONTEND=noninteractive "${apt[@]}" install --no-install-recommends iproute2 >/dev/null
  fi
  [[ ! -e $TOOLS/complete ]] || return 0
  command -v micromamba >/dev/null || die "installing Nomad needs micromamba"
  rm -rf "$TOOLS"
  micromamba create -q -y -p "$TOOLS" --override-channels -c conda-forge "nomad=$NOMAD"
  touch "$TOOLS/complete"
}

nomad() { env -i PATH="$PATH" CHECKPOINT_DISABLE=1 "$TOOLS/bin/nomad" "$@"; }
ready() { [[ $(nomad node status -t '{{range .}}{{.Status}}{{end}}' 2>/dev/null) == ready ]]; }

stop() {
  # In development mode the agent ends its tasks as it leaves.
  kill "$agent" 2>/dev/null || true
  for _ in {1..200}; do kill -0 "$agent" 2>/dev/null || break; sleep 0.1; done
  kill -KILL "$agent" 2>/dev/null || true
  wait "$agent" || true
  umount --lazy "$run" && rmdir "$run"
}

if [[ ${1:-} != --inside ]]; then
  (($# > 0)) || die "usage: with-nomad.sh COMMAND..."
  ((EUID == 0)) || die "run as root"
  install_tools
  [[ $1 != --install ]] || exit 0
  # Nomad's helper processes are made to outlive the agent. They end with the PID namespace.
  exec unshare --net --mount --pid --mount-proc --kill-child "$(realpath "$0")" --inside "$@"
fi
shift

[[ $(ip -o link show up) == "" ]] || die "this is not a new network namespace"
ip link set lo up
# One unmount then removes the data, with whatever Nomad has mounted below it.
run=$(mktemp -d) && mount -t tmpfs -o mode=755 nomad "$run"

# By default Nomad checks for updates and probes cloud metadata addresses.
cat >"$run/c.hcl" <<'END'
disable_update_check = true
bind_addr = "127.0.0.1"
consul {
  auto_advertise = false
  server_auto_join = false
  client_auto_join = false
}
client {
  options = { "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault", "driver.allowlist" = "raw_exec" }
}
END
env -i PATH="$PATH" CHECKPOINT_DISABLE=1 "$TOOLS/bin/nomad" agent -dev -config "$run/c.hcl" -data-dir "$run/data" \
  </dev/null &>"$run/log" &
agent=$!
trap stop EXIT

deadline=$((SECONDS + 60))
until ready; do
  if ! kill -0 "$agent" 2>/dev/null || ((SECONDS > deadline)); then
    tail -n 30 "$run/log" >&2
    die "Nomad did not start"
  fi
  sleep 0.2
done

EBBTIDE_TEST_NOMAD=http://127.0.0.1:4646 "$@"
