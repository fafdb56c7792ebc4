import type { Taint } from "../../contracts/provider.ts";
import { ACCELERATOR } from "../planner/totals.ts";
import type { Settings } from "../settings.ts";
import { CANDIDATE_TAINT, DELETION_TAINT } from "../snapshot/drain-mark.ts";
import { CLUSTER_AUTOSCALER } from "../snapshot/metadata.ts";
import type { Node } from "../snapshot/node.ts";
import { gpusOf, type Resources } from "../snapshot/resources.ts";

const BOOTING = [
  "node.kubernetes.io/not-ready",
  "node.kubernetes.io/network-unavailable",
  "node.cloudprovider.kubernetes.io/uninitialized",
  "ebs.csi.aws.com/agent-not-ready",
  "efs.csi.aws.com/agent-not-ready",
  "node.cilium.io/agent-not-ready",
];

function isStartupTaint({ key }: Taint, { startupTaint, ignoreTaint }: Settings): boolean {
  return (
    [BOOTING, startupTaint, ignoreTaint].some((keys) => keys.includes(key)) ||
    ["startup-taint.", "ignore-taint."].some((prefix) => key.startsWith(prefix + CLUSTER_AUTOSCALER))
  );
}

/** It says what state a node is in, and nothing of the next node. */
export function isPassingTaint(taint: Taint, settings: Settings): boolean {
  return (
    isStartupTaint(taint, settings) ||
    [DELETION_TAINT, CANDIDATE_TAINT, ...settings.statusTaint].includes(taint.key) ||
    ["node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", `status-taint.${CLUSTER_AUTOSCALER}`].some(
      (prefix) => taint.key.startsWith(prefix),
    )
  );
}

/** `device` is a promised resource other than a GPU, which a node that is no longer young can work without. */
export function lackOf(
  node: Node,
  promised: Resources,
  settings: Settings,
): "readiness" | "gpu" | "device" | undefined {
  if (!node.ready || node.taints.some((taint) => isStartupTaint(taint, settings))) return "readiness";
  if ((gpusOf(promised) || node.labels[ACCELERATOR] !== undefined) && !gpusOf(node.allocatable)) return "gpu";
  const isMissing = ([name, amount]: [string, number]): boolean =>
    name.includes("/") && amount > 0 && !node.allocatable[name];
  return Object.entries(promised).some(isMissing) ? "device" : undefined;
}
