import type { V1Pod } from "@kubernetes/client-node";
import type { Footprint } from "../../contracts/demand.ts";
import { parseQuantity } from "../../formats/quantity.ts";

/** Its init containers are all sidecars, so every container counts. */
export function footprintOf({ spec }: V1Pod): Footprint {
  const requests: Record<string, number> = {};
  for (const { resources = {} } of [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])]) {
    // The cluster takes a limit for the request where there is none.
    for (const [name, amount] of Object.entries({ ...resources.limits, ...resources.requests }))
      requests[name] = (requests[name] ?? 0) + (parseQuantity(amount) ?? 0);
  }
  return {
    requests,
    nodeSelector: spec?.nodeSelector,
    tolerations: spec?.tolerations,
    nodeAffinity:
      spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
  } as Footprint;
}
