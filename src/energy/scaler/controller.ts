// The scaler's whole policy: memory and an observation in; new memory, an action and reasons out.
import { formatTime } from "../../formats/time.ts";
import { clamp } from "../model/statistics.ts";
import { type Dealings, noteRivals, rivalUntil } from "./rivals.ts";
import type { Need } from "./sizing.ts";
import type { ScalerSpec } from "./spec.ts";
import { type Limits, limitsOf, ownMinimum, type Target } from "./target.ts";

export interface Memory {
  /** What has been wanted within the cool-down. Nothing is lowered below the largest. */
  wishes: { at: number; replicas: number }[];
  level?: number;
  dealings?: Dealings;
}

export interface Observation {
  now: number;
  spec: ScalerSpec;
  target: Target;
  need: Need;
  /** How long a Pod and its node take to start. */
  lookAheadMs: number;
  /** With no replicas it is a pause. */
  override?: { replicas?: number; reason: string; until: number };
}

export interface Action {
  /** `floor` is the HPA's `minReplicas`. At `own`, its mark is taken off. */
  type: "floor" | "scale";
  from: number;
  to: number;
  own: number;
}

export interface Remark {
  reason: string;
  message: string;
}

export interface Decision {
  memory: Memory;
  action?: Action;
  /** Within the minimum and maximum, but before the largest step and the cool-down. */
  recommended: number;
  limits: Limits;
  why: Remark;
  /** Why it only recommends. */
  restraint?: Remark;
}

export const NEW_MEMORY: Memory = { wishes: [] };

export function decide(earlier: Memory, observation: Observation): Decision {
  const { now, spec, target, need, override } = observation;
  const [hpa] = target.hpas;
  const level = hpa?.min ?? target.replicas;
  const { dealings, own } = noteRivals(earlier.dealings, observation);
  const limits = limitsOf(spec, hpa && { min: own, max: hpa.max });
  const bounded = (replicas: number): number => clamp(replicas, ...limits);

  const { wanted, why } = wish(observation, level);

  const recommended = target.replicas === 0 ? 0 : bounded(wanted);
  const wishes = [
    ...earlier.wishes.filter(({ at, replicas }) => now - at < spec.cooldown && replicas > recommended),
    // Whoever set this level, and whenever, it gets a whole cool-down.
    ...(earlier.level === level ? [] : [{ at: now, replicas: level }]),
    { at: now, replicas: recommended },
  ];
  const restraint = restraintOf(observation, dealings);
  const decision = { memory: { wishes, level, dealings }, recommended, limits, why, restraint };
  const moveTo = (to: number): Decision => {
    const isMarkRight = to === own ? !hpa?.mark : hpa?.mark?.own === own && hpa.mark.set === to;
    if (to === level && (!hpa || isMarkRight)) return decision;
    return { ...decision, action: { type: hpa ? "floor" : "scale", from: level, to, own } };
  };
  if (restraint?.reason === "Paused") return decision;
  if (restraint) return hpa?.mark ? moveTo(ownMinimum(hpa)) : decision;
  if (override) return moveTo(recommended);

  const step = spec.maxStep ?? Infinity;
  const surge = need.present === undefined ? 0 : bounded(need.present);
  if (recommended >= level) return moveTo(Math.max(Math.min(recommended, level + step), surge));
  const lately = Math.max(...wishes.map(({ replicas }) => replicas));
  return moveTo(Math.min(Math.max(lately, level - step), level));
}

/** The memory once the action has been carried out. */
export function afterWrite(memory: Memory, { to, own }: Action): Memory {
  return { ...memory, dealings: memory.dealings && { ...memory.dealings, written: { own, set: to } } };
}

function wish(
  { now, target, need: { present, ahead, doubt }, lookAheadMs, override }: Observation,
  level: number,
): { wanted: number; why: Remark } {
  const give = (wanted: number, reason: string, message: string): ReturnType<typeof wish> => ({
    wanted,
    why: { reason, message },
  });
  if (target.replicas === 0) return give(0, "ScaledToZero", "it was scaled to zero, and stays there");
  if (override?.replicas) return give(override.replicas, "Pinned", describe("pinned", override));
  if (doubt?.reason === "TooLittleHistory" && present !== undefined)
    return give(present, doubt.reason, `it follows the present load: ${doubt.message}`);
  if (doubt || (present === undefined && ahead.length === 0)) {
    const { reason, message } = doubt ?? { reason: "NoData", message: "nothing is known of its load" };
    return give(Math.max(level, present ?? 0), reason, `it holds, but for a surge: ${message}`);
  }
  const soon = ahead.filter(({ at }, index) => index === 0 || at <= now + lookAheadMs);
  const foreseen = Math.max(0, ...soon.map(({ replicas }) => replicas));
  if (soon.length === 0) return give(present ?? 0, "Rules", "it follows its rules");
  return present !== undefined && present > foreseen
    ? give(present, "Surge", "the load is above its forecast")
    : give(foreseen, "Forecast", "it follows the forecast");
}

function restraintOf({ now, spec, target, override }: Observation, dealings: Dealings): Remark | undefined {
  const [hpa, second] = target.hpas;
  const keeper = hpa ? hpa.keeper : target.keeper;
  const until = rivalUntil(dealings, now);
  if (override && !override.replicas) return { reason: "Paused", message: describe("paused", override) };
  if (spec.mode !== "act") return { reason: "Observing", message: "it only recommends, until `mode: act`" };
  if (target.replicas === 0) return { reason: "ScaledToZero", message: "zero stays zero" };
  if (hpa && second)
    return {
      reason: "SeveralHPAs",
      message: `it only recommends: ${hpa.name} and ${second.name} both scale it`,
    };
  if (keeper) return { reason: "OwnedElsewhere", message: `it only recommends: ${keeper}` };
  if (until !== undefined) {
    const field = hpa ? "`minReplicas`" : "`replicas`";
    const message = `it only recommends until ${formatTime(until)}, or until its spec changes: another writer has put ${field} back; have that writer leave the field alone`;
    return { reason: "Reverted", message };
  }
  if (!hpa && spec.maxReplicas === undefined)
    return { reason: "NoMaximum", message: "it only recommends: without an HPA it needs `maxReplicas`" };
  return undefined;
}

function describe(state: string, { reason, until }: NonNullable<Observation["override"]>): string {
  return `it is ${state} until ${formatTime(until)}: ${reason}`;
}
