import type { Taint } from "../../contracts/provider.ts";
import type { Details } from "./details.ts";
import type { Answer } from "./lookup.ts";
import type { ScalingGroup } from "./scaling-group.ts";

const EFFECTS = {
  NO_SCHEDULE: "NoSchedule",
  PREFER_NO_SCHEDULE: "PreferNoSchedule",
  NO_EXECUTE: "NoExecute",
} as const;

/** What EKS adds to the nodes of a managed node group. */
export interface Managed {
  labels: Record<string, string>;
  taints: Taint[];
  /** The node group's own, which EKS does not copy to its Auto Scaling group. */
  tags: [string, string][];
  problem?: Answer<unknown>["problem"];
}

export async function managedOf(
  { tags }: ScalingGroup,
  details: Details,
  defaultCluster: string | undefined,
): Promise<Managed> {
  const nodegroupName = tags.get("eks:nodegroup-name");
  const clusterName = tags.get("eks:cluster-name") ?? defaultCluster;
  if (!nodegroupName || !clusterName) return { labels: {}, taints: [], tags: [] };

  const { value = {}, problem } = await details.nodegroup.get({ clusterName, nodegroupName });
  const labels: Record<string, string> = { "eks.amazonaws.com/nodegroup": nodegroupName };
  if (value.capacityType) labels["eks.amazonaws.com/capacityType"] = value.capacityType;
  if (value.amiType?.startsWith("WINDOWS")) labels["kubernetes.io/os"] = "windows";
  const taints = (value.taints ?? []).flatMap(({ key, value: text, effect }): Taint[] =>
    key && effect ? [{ key, ...(text ? { value: text } : {}), effect: EFFECTS[effect] }] : [],
  );
  return { labels: { ...labels, ...value.labels }, taints, tags: Object.entries(value.tags ?? {}), problem };
}
