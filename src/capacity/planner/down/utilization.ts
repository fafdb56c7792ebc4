import type { Settings } from "../../settings.ts";
import type { Pod } from "../../snapshot/pod.ts";
import { gpusOf } from "../../snapshot/resources.ts";
import type { Member } from "../situation.ts";

export interface Utilization {
  resource: string;
  share: number;
  threshold: number;
}

/** Requests against allocatable. A node with GPUs is judged on those alone. */
export function utilizationOf({ node, group }: Member, pods: readonly Pod[], general: Settings): Utilization {
  const own = group?.scaleDown;
  const ignoresDaemons = own?.ignoreDaemonsetsUtilization ?? general.ignoreDaemonsetsUtilization;
  const gpu = gpusOf(node.allocatable)?.name;
  const threshold = gpu
    ? (own?.scaleDownGpuUtilizationThreshold ?? general.scaleDownGpuUtilizationThreshold)
    : (own?.scaleDownUtilizationThreshold ?? general.scaleDownUtilizationThreshold);
  const shares = (gpu ? [gpu] : ["cpu", "memory"]).map((resource) => {
    let [used, room] = [0, node.allocatable[resource] ?? 0];
    for (const { traits, requests } of pods) {
      const isIgnored = traits.mirror
        ? general.ignoreMirrorPodsUtilization
        : traits.daemonSet && ignoresDaemons;
      if (isIgnored) room -= requests[resource] ?? 0;
      else used += requests[resource] ?? 0;
    }
    return { resource, share: used === 0 ? 0 : used / Math.max(room, 1), threshold };
  });
  return shares.reduce((most, next) => (next.share > most.share ? next : most));
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}
