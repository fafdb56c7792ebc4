import type { PowerCurve } from "../../contracts/power-curve.ts";
import { hasLabels, type Machine } from "../cluster/objects.ts";
import type { Learned } from "../history/learned.ts";
import type { Metering } from "../metering/metering.ts";
import type { CurveSpec } from "../settings/sections.ts";
import { genericCurve } from "./generic.ts";
import type { LearnedCurve } from "./learning.ts";

/** The best curve that is known for each node. */
export class Curves {
  readonly learned: Learned<LearnedCurve>;
  readonly #metering: Pick<Metering, "hasMeter">;
  readonly #configured: readonly CurveSpec[];

  constructor(
    configured: readonly CurveSpec[],
    learned: Learned<LearnedCurve>,
    metering: Pick<Metering, "hasMeter">,
  ) {
    this.#metering = metering;
    this.#configured = configured;
    this.learned = learned;
  }

  of(environment: string, machine: Machine): PowerCurve {
    const learned = this.learned.get(environment, machine.name)?.model;
    // Once its meter is gone, nothing would ever correct what was learned.
    const isOverruled = !this.#metering.hasMeter(environment, machine.name) && this.#indexFor(machine) >= 0;
    if (!learned || isOverruled) return this.priorOf(machine);
    const [least, most] = learned.range.map((use) => Math.round(use * 100));
    return {
      watts: learned.watts,
      quality: "modelled",
      source: `learned from ${learned.windows} windows of its meter, at ${least} to ${most}% CPU`,
    };
  }

  priorOf(machine: Machine): PowerCurve {
    const index = this.#indexFor(machine);
    const watts = this.#configured[index]?.watts;
    return watts ? { watts, quality: "estimated", source: `energy.curves[${index}]` } : genericCurve(machine);
  }

  lagOf(environment: string, node: string): number {
    return this.learned.get(environment, node)?.model.lagMs ?? 0;
  }

  get longestLagMs(): number {
    return this.learned.all().reduce((most, { model }) => Math.max(most, model.lagMs), 0);
  }

  #indexFor({ name, labels }: Machine): number {
    return this.#configured.findIndex(
      ({ nodes, selector = {} }) => (nodes?.includes(name) ?? true) && hasLabels(labels, selector),
    );
  }
}

/** What one more core in use costs, and its part of the idle draw. */
export function wattsPerCore(curve: PowerCurve, cores: number): { active: number; idle: number } {
  const [idle = 0, full = idle] = [curve.watts[0], curve.watts.at(-1)];
  return cores > 0
    ? { active: (full - idle) / cores, idle: idle / cores }
    : wattsPerCore(genericCurve({ cores: 1, gpus: 0 }), 1);
}
