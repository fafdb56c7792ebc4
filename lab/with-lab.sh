#!/usr/bin/env bash
# Runs a command against a cluster that exists only for that long: lab/with-lab.sh [--bare] COMMAND...
# With EBBTIDE_TEST_KUBECONFIG set, it starts nothing and the command uses that disposable cluster.
# --bare always starts the lab, with no node, for work that adds real and fake ones and takes up a whole cluster.
# --install only installs.
set -euo pipefail

# No test may fall back on the user's own cluster.
export KUBECONFIG=/dev/null
bare=
if [[ $1 == --bare ]]; then
  bare=1 LAB_NODE_GRACE=24h # fake nodes send no heartbeat
  shift
fi
[[ -n $bare || $1 == --install || -z ${EBBTIDE_TEST_KUBECONFIG:-} ]] || exec "$@"

cluster=$(dirname "$(realpath "$0")")/cluster.sh
export LAB_NAME=${LAB_NAME:-ebbtide-lab} LAB_NODE_GRACE=${LAB_NODE_GRACE:-40s}
if ((EUID != 0)) || ! command -v micromamba >/dev/null; then
  echo "The lab needs root and micromamba. Or set EBBTIDE_TEST_KUBECONFIG to a disposable cluster." >&2
  exit 1
fi

"$cluster" install
[[ $1 != --install ]] || exit 0
"$cluster" down # what an interrupted run left behind
trap '"$cluster" down' EXIT
"$cluster" up
[[ -n $bare ]] || "$cluster" node-up main "$(getconf _NPROCESSORS_ONLN)" 3Gi pool=main

eval "$("$cluster" env)"
EBBTIDE_TEST_KUBECONFIG=$KUBECONFIG EBBTIDE_TEST_LAB=$cluster EBBTIDE_TEST_IMAGE=registry.test/shell:1 \
  EBBTIDE_TEST_BUSYBOX=${KUBECONFIG%/*}/busybox/bin/busybox EBBTIDE_TEST_PROMETHEUS=$PROMETHEUS_URL \
  KUBECONFIG=/dev/null "$@"
