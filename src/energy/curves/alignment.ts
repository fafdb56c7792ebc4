// A BMC may refresh once a minute and report the minute before. Its readings are moved back to the use that caused them.
import { momentsOf, type Point } from "./rising.ts";

const LONGEST_LAG_WINDOWS = 3;
const STEPS_IN_WINDOW = 4;
/** A lag is believed only if it explains this much of the meter's variance, and clearly more than none does. */
const LEAST_FIT = 0.3;
const LEAST_GAIN = 0.15;
/** Between such neighbours, what is left of a lag does not matter. */
const STEADY = 0.05;
const BLOCK = 5;

export interface Observation {
  at: number;
  spanMs: number;
  /** The share of the node's CPUs. */
  use: number;
  /** As the meter showed it at that time. */
  watts: number;
}

type Pair = Point & Pick<Observation, "at" | "spanMs">;

/** `observations` are in order of time. In the points, `x` is the use and `y` the draw. */
export function align(
  observations: readonly Observation[],
  windowMs: number,
): { lagMs: number; points: Point[] } {
  const fine = observations.filter(({ spanMs }) => spanMs === windowMs);
  const misfits = Array.from({ length: LONGEST_LAG_WINDOWS * STEPS_IN_WINDOW + 1 }, (_, step) =>
    misfitOf(shifted(fine, (step * windowMs) / STEPS_IN_WINDOW)),
  );
  const least = Math.min(...misfits);
  if (least > 1 - LEAST_FIT || least >= (misfits[0] ?? 1) * (1 - LEAST_GAIN))
    return { lagMs: 0, points: shifted(observations, 0) };
  const lagMs = (misfits.indexOf(least) * windowMs) / STEPS_IN_WINDOW;
  return { lagMs, points: unblurred(shifted(observations, lagMs)) };
}

function shifted(observations: readonly Observation[], lagMs: number): Pair[] {
  const pairs: Pair[] = [];
  for (const [index, { at, spanMs, use }] of observations.entries()) {
    const wattsAfter = (steps: number): number => {
      const later = observations[index + steps];
      return later?.at === at + steps * spanMs ? later.watts : NaN;
    };
    const [whole, rest] = [Math.floor(lagMs / spanMs), (lagMs / spanMs) % 1];
    const y = rest === 0 ? wattsAfter(whole) : wattsAfter(whole) * (1 - rest) + wattsAfter(whole + 1) * rest;
    if (!Number.isNaN(y)) pairs.push({ at, spanMs, x: use, y });
  }
  return pairs;
}

/** The share of the draw's variance that a rising line leaves unexplained. */
function misfitOf(points: Point[]): number {
  const { xx, xy, yy } = momentsOf(points);
  return points.length >= 2 * BLOCK && xy > 0 ? 1 - xy ** 2 / (xx * yy) : 1;
}

/** A slow meter also smears each change over its neighbours, which would flatten the curve. */
function unblurred(pairs: Pair[]): Point[] {
  const blocks = pairs
    .map((_, index) => pairs.slice(index, index + BLOCK))
    .filter(
      (block) =>
        block.length === BLOCK &&
        block.every(({ at, spanMs }, step) => at === (block[0]?.at ?? 0) + step * spanMs),
    );
  const steady = blocks.flatMap(([, before, pair, after]) =>
    pair && [before, after].every((other) => Math.abs((other?.x ?? Infinity) - pair.x) <= STEADY)
      ? [pair]
      : [],
  );
  if (steady.length >= 2 * BLOCK && momentsOf(steady).xx >= momentsOf(pairs).xx / 2) return steady;
  return blocks.length >= BLOCK ? blocks.map(momentsOf) : pairs;
}
