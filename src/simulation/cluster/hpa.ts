// Kubernetes' rule for a CPU target, with its default behaviour.
import { clamp } from "../../energy/model/statistics.ts";

const TOLERANCE = 0.1;
const DOWN_WINDOW_MS = 300_000;
const LEAST_RISE = 4;

interface Usage {
  /** How many Pods were ready when it was measured. */
  ready: number;
  /** What they used together, in Pod requests. */
  requests: number;
}

export class Hpa {
  min: number;
  readonly max: number;
  readonly #target: number;
  #recommendations: { at: number; replicas: number }[] = [];

  constructor({
    target,
    minReplicas,
    maxReplicas,
  }: Record<"target" | "minReplicas" | "maxReplicas", number>) {
    [this.#target, this.min, this.max] = [target, minReplicas, maxReplicas];
  }

  sync(now: number, replicas: number, usage: Usage): number {
    if (replicas < this.min || replicas > this.max || usage.ready === 0)
      return clamp(replicas, this.min, this.max);
    const wanted = this.#wanted(replicas, usage);
    this.#recommendations = [
      ...this.#recommendations.filter((one) => now - one.at < DOWN_WINDOW_MS && one.replicas > wanted),
      { at: now, replicas: wanted },
    ];
    const lately = this.#recommendations[0]?.replicas ?? wanted;
    const next =
      wanted > replicas
        ? Math.min(wanted, Math.max(2 * replicas, replicas + LEAST_RISE))
        : Math.min(lately, replicas);
    return clamp(next, this.min, this.max);
  }

  #wanted(replicas: number, { ready, requests }: Usage): number {
    const needed = requests / this.#target;
    const isRising = needed > ready;
    // On the way up, Pods that are not ready count as idle.
    const ratio = needed / (isRising ? Math.max(ready, replicas) : ready);
    return Math.abs(ratio - 1) <= TOLERANCE || (isRising && ratio < 1) ? replicas : Math.ceil(needed - 1e-9);
  }
}
