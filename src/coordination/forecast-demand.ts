import type { ExpectedDemand } from "../contracts/demand.ts";
import type { Coming } from "../energy/scaler/coming.ts";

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
