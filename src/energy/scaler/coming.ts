import { clamp } from "../model/statistics.ts";
import type { Observation } from "./controller.ts";
import { limitsOf, ownMinimum, type PodNeeds } from "./target.ts";

export interface Coming extends PodNeeds {
  /** What the workload asks for now. Only replicas beyond these do not exist yet. */
  present: number;
  /** Each holds until the next. Empty where the forecast is not to be acted on. */
  steps: { at: number; replicas: number }[];
}

/** The replicas that the next hour is expected to need, within the scaler's and the HPA's limits. */
export function comingReplicas({ spec, target, need, override }: Observation): Coming {
  const [hpa] = target.hpas;
  const limits = limitsOf(spec, hpa && { min: ownMinimum(hpa), max: hpa.max });
  const isFollowed = !need.doubt && !override && target.replicas > 0;
  return {
    ...target.pod,
    present: target.replicas,
    steps: (isFollowed ? need.ahead : []).map(({ at, replicas }) => ({
      at,
      replicas: clamp(replicas, ...limits),
    })),
  };
}
