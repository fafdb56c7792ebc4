// How one scaler stands after a pass, for its resource's status and for the API.
import { type Coming, comingReplicas } from "./coming.ts";
import type { Decision, Observation, Remark } from "./controller.ts";
import type { LiveTarget } from "./objects.ts";
import type { Condition, Status } from "./resources.ts";
import type { Broken, Scaler } from "./roster.ts";
import type { Signal } from "./signals.ts";
import type { Limits } from "./target.ts";

export interface ScalerStanding {
  name: string;
  mode: "observe" | "act";
  limits?: Limits;
  status: Status;
  signal?: Signal;
  lookAheadMs?: number;
  /** For each prospect, whether or not it is followed. */
  ahead?: Coming["steps"];
  coming?: Coming;
  pods?: LiveTarget["pods"];
  acts: boolean;
}

function condition(type: Condition["type"], holds: boolean, { reason, message }: Remark): Condition {
  return { type, status: holds ? "True" : "False", reason, message };
}

export function faulty(scaler: Scaler | Broken, fault: Remark, signal?: Signal): ScalerStanding {
  return {
    name: scaler.name,
    mode: "spec" in scaler ? scaler.spec.mode : "observe",
    status: { conditions: [condition("Ready", false, fault), condition("Acting", false, fault)] },
    signal,
    acts: false,
  };
}

export function decided(
  { name, spec }: Scaler,
  signal: Signal,
  observation: Observation & { target: LiveTarget },
  { recommended, limits, why, restraint }: Decision,
): ScalerStanding {
  const { target, need, lookAheadMs } = observation;
  const [hpa] = target.hpas;
  const lever = hpa
    ? { reason: "Floor", message: `it moves \`minReplicas\` of the HPA ${hpa.name}` }
    : { reason: "Scale", message: "it sets the workload's replicas" };
  const conditions = [
    condition("Ready", true, why),
    condition(
      "Forecasting",
      !need.doubt,
      need.doubt ?? { reason: "Trusted", message: "its data is fresh and trusted" },
    ),
    condition("Acting", !restraint, restraint ?? lever),
  ];
  return {
    name,
    mode: spec.mode,
    limits,
    status: { recommendedReplicas: recommended, currentReplicas: target.replicas, conditions },
    signal,
    lookAheadMs,
    ahead: comingReplicas({ ...observation, need: { ...need, doubt: undefined }, override: undefined }).steps,
    coming: comingReplicas(observation),
    pods: target.pods,
    acts: !restraint,
  };
}
