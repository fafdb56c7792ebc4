// A curve through noisy points that never falls.
import { groupBy } from "../../formats/maps.ts";

/** A median of fewer is too easily an outlier. */
const LEAST_IN_BIN = 3;

export interface Point {
  x: number;
  y: number;
}

interface Knot extends Point {
  weight: number;
}

/** The median of each bin, pooled with its neighbours wherever it would fall (isotonic regression). */
export function risingKnots(points: readonly Point[], binWidth: number): Point[] {
  const bins = [...groupBy(points, ({ x }) => Math.floor(x / binWidth)).values()];
  const filled = bins.filter((bin) => bin.length >= LEAST_IN_BIN);
  const isSparse = filled.flat().length < points.length / 2;
  const medians = (isSparse ? bins : filled)
    .map((bin) => ({
      x: median(bin.map(({ x }) => x)),
      y: median(bin.map(({ y }) => y)),
      weight: bin.length,
    }))
    .sort((a, b) => a.x - b.x);
  const pools: { y: number; knots: Knot[] }[] = [];
  for (const knot of medians) {
    let pool = { y: knot.y, knots: [knot] };
    for (let last = pools.at(-1); last && last.y > pool.y; last = pools.at(-1)) {
      const knots = [...last.knots, ...pool.knots];
      pool = { y: weightedMean(knots), knots };
      pools.pop();
    }
    pools.push(pool);
  }
  return pools.flatMap(({ y, knots }) => knots.map(({ x }) => ({ x, y })));
}

/** Straight between the knots, and level beyond them. */
export function valueAt(knots: readonly Point[], x: number): number {
  const index = knots.findIndex((knot) => knot.x > x);
  const [left, right] = [knots.at(index === -1 ? -1 : Math.max(0, index - 1)), knots.at(index)];
  if (!left || !right) return NaN;
  return left === right ? left.y : left.y + ((right.y - left.y) * (x - left.x)) / (right.x - left.x);
}

function weightedMean(knots: readonly Knot[]): number {
  return (
    knots.reduce((sum, { y, weight }) => sum + y * weight, 0) /
    knots.reduce((sum, { weight }) => sum + weight, 0)
  );
}

/** The centre of the points, and their variances and covariance. */
export function momentsOf(points: readonly Point[]): Point & { xx: number; xy: number; yy: number } {
  const mean = (of: (point: Point) => number): number =>
    points.reduce((sum, point) => sum + of(point), 0) / points.length;
  const [x, y] = [mean((point) => point.x), mean((point) => point.y)];
  return {
    x,
    y,
    xx: mean((point) => (point.x - x) ** 2),
    xy: mean((point) => (point.x - x) * (point.y - y)),
    yy: mean((point) => (point.y - y) ** 2),
  };
}

export function median(values: readonly number[]): number {
  const sorted = Float64Array.from(values).sort();
  return ((sorted[(sorted.length - 1) >> 1] ?? NaN) + (sorted[sorted.length >> 1] ?? NaN)) / 2;
}
