import { type PowerCurve, wattsAt } from "../../contracts/power-curve.ts";
import { align, type Observation } from "./alignment.ts";
import { momentsOf, risingKnots, valueAt } from "./rising.ts";

export const LEAST_WINDOWS = 10;
const STEPS = 20;
const BIN_WIDTH = 0.025;
/** With the fewest windows and a use that varies by this much, the slope that was seen and the prior's count alike. */
const HALF_TRUSTED_SPREAD = 0.015;

/** A stored format. */
export interface LearnedCurve {
  watts: number[];
  lagMs: number;
  windows: number;
  /** The least and the most use that was seen. Beyond them, the curve goes on straight. */
  range: [number, number];
  /** Mean absolute, in watts. */
  error: number;
}

/** `prior` lends its slope to a node whose load has hardly varied. */
export function learnCurve(
  observations: readonly Observation[],
  prior: PowerCurve,
  windowMs: number,
): LearnedCurve | undefined {
  if (observations.length < LEAST_WINDOWS) return undefined;
  const { lagMs, points } = align(observations, windowMs);
  const knots = risingKnots(points, BIN_WIDTH);
  const [first, last] = [knots[0], knots.at(-1)];
  if (!first || !last) return undefined;
  const { xx, xy } = momentsOf(knots);
  const doubt = HALF_TRUSTED_SPREAD ** 2 / Math.sqrt(points.length / LEAST_WINDOWS);
  const slope = (xy + doubt * (wattsAt(prior, 1) - wattsAt(prior, 0))) / (xx + doubt);
  const watts = Array.from({ length: STEPS + 1 }, (_, step) => {
    const use = step / STEPS;
    const beyond = Math.min(0, use - first.x) + Math.max(0, use - last.x);
    return Number(Math.max(0, valueAt(knots, use) + slope * beyond).toFixed(2));
  });
  return {
    watts,
    lagMs,
    windows: observations.length,
    range: [
      points.reduce((least, { x }) => Math.min(least, x), 1),
      points.reduce((most, { x }) => Math.max(most, x), 0),
    ],
    error: points.reduce((sum, { x, y }) => sum + Math.abs(wattsAt({ watts }, x) - y), 0) / points.length,
  };
}
