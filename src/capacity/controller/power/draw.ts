// What a physical machine draws.
import { type PowerCurve, wattsAt } from "../../../contracts/power-curve.ts";
import type { PhysicalMachine } from "../../../contracts/provider.ts";
import type { Observation } from "../observation.ts";

const LOADS = Array.from({ length: 11 }, (_, step) => step / 10);

type CurveOf = Observation["curveOf"];

export function curveFor({ name, curve }: PhysicalMachine, curveOf: CurveOf): PowerCurve | undefined {
  const known = curveOf?.(name);
  return known?.quality === "modelled" ? known : (curve ?? known);
}

/** Over all loads from none to full, as SPECpower sums up a machine. */
export function meanWattsOf(machine: PhysicalMachine, curveOf: CurveOf): number | undefined {
  const curve = curveFor(machine, curveOf);
  return curve && LOADS.reduce((sum, load) => sum + wattsAt(curve, load), 0) / LOADS.length;
}

/** A learned curve may never have seen full load, so it can only raise the operator's figure. */
export function peakWattsOf(machine: PhysicalMachine, curveOf?: CurveOf): number {
  return Math.max(machine.curve?.watts.at(-1) ?? 0, curveFor(machine, curveOf)?.watts.at(-1) ?? 0);
}
