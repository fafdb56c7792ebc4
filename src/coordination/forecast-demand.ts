import type { Pod } from "../capacity/snapshot/pod.ts";
import type { ExpectedDemand } from "../contracts/demand.ts";
import type { Coming } from "../energy/scaler/coming.ts";
import type { ScalerStanding } from "../energy/scaler/standing.ts";
import { groupBy } from "../formats/maps.ts";

/** Only the replicas beyond those that the workload has, so that none is counted twice. */
export function demandOf(service: string, { present, steps, ...pod }: Coming): ExpectedDemand[] {
  return steps.flatMap(({ at, replicas }, index) =>
    replicas > present
      ? {
          ...pod,
          name: `forecast/${service}`,
          count: replicas - present,
          from: at,
          until: steps[index + 1]?.at,
        }
      : [],
  );
}

/** Of the scalers that act. A workload may have grown since its scaler last looked, so its Pods are counted afresh. */
export function demandOfScalers(standings: readonly ScalerStanding[], all: Iterable<Pod>): ExpectedDemand[] {
  let byNamespace: Map<string, Pod[]> | undefined;
  return standings.flatMap(({ name, acts, coming, pods }) => {
    if (!acts || !coming || !pods || demandOf(name, coming).length === 0) return [];
    byNamespace ??= groupBy(all, ({ rules }) => rules.namespace);
    const wanted = Object.entries(pods.labels);
    const existing = (byNamespace.get(pods.namespace) ?? []).filter(
      ({ labels, terminating }) => !terminating && wanted.every(([key, value]) => labels[key] === value),
    );
    return demandOf(name, { ...coming, present: Math.max(coming.present, existing.length) });
  });
}
