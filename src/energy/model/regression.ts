import type { Examples } from "./examples.ts";
import { clamp, quantileOf } from "./statistics.ts";

const MOST_SWEEPS = 10_000;
const ROUNDS = 3;

export interface Regression {
  /** The value where each feature is at its centre, which also stands in for a missing one. */
  level: number;
  terms: { centre: number; slope: number }[];
}

export function regress({ features, target }: Examples): Regression {
  return solverFor(features, -Infinity)(target);
}

/** A line that falls in no feature. Readings far from it are drawn in, so that a few wild ones don't tilt it. */
export function fitCurve({ features, target }: Examples): Regression {
  const solve = solverFor(features, 0);
  let curve = solve(target);
  for (let round = 0; round < ROUNDS; round++) {
    const residuals = residualsFrom(curve, { features, target });
    const bound = 3 * quantileOf(residuals.map(Math.abs), 0.9);
    if (residuals.every((residual) => Math.abs(residual) <= bound)) break;
    curve = solve(
      residuals.map((residual, row) => (target[row] ?? 0) - residual + clamp(residual, -bound, bound)),
    );
  }
  return curve;
}

/** Least squares by coordinate descent, which takes a bound on the slopes and features that repeat each other. */
function solverFor(features: Examples["features"], leastSlope: number): (target: Float64Array) => Regression {
  const columns = features.map(({ values }) => centred(values));
  const products = columns.map(({ deviations }) =>
    Float64Array.from(columns, (other) => dot(deviations, other.deviations)),
  );
  return (target) => {
    const { centre: level, deviations } = centred(target);
    const withTarget = columns.map((column) => dot(column.deviations, deviations));
    const slopes = new Float64Array(columns.length);
    const negligible = dot(deviations, deviations) * 1e-16;
    for (let sweep = 0, moved = Infinity; sweep < MOST_SWEEPS && moved > negligible; sweep++) {
      moved = 0;
      for (const [index, withOthers] of products.entries()) {
        const spread = withOthers[index];
        if (!spread) continue;
        const before = slopes[index] ?? 0;
        const slope = Math.max(
          leastSlope,
          before + ((withTarget[index] ?? 0) - dot(withOthers, slopes)) / spread,
        );
        moved += (slope - before) ** 2 * spread;
        slopes[index] = slope;
      }
    }
    return { level, terms: columns.map(({ centre }, index) => ({ centre, slope: slopes[index] ?? 0 })) };
  };
}

function centred(values: Float64Array): { centre: number; deviations: Float64Array } {
  // Measured from one of its values, a constant column has no deviation from rounding.
  const origin = values.find((value) => !Number.isNaN(value)) ?? 0;
  let [sum, count] = [0, 0];
  for (let row = 0; row < values.length; row++) {
    sum += (values[row] ?? 0) - origin || 0;
    count += Number(!Number.isNaN(values[row]));
  }
  const centre = origin + (sum / count || 0);
  return { centre, deviations: values.map((value) => value - centre || 0) };
}

export function residualsFrom({ level, terms }: Regression, { features, target }: Examples): Float64Array {
  const residuals = target.map((value) => value - level);
  for (const [index, { values }] of features.entries()) {
    const { centre = 0, slope = 0 } = terms[index] ?? {};
    for (let row = 0; row < values.length; row++)
      residuals[row] = (residuals[row] ?? 0) - (slope * ((values[row] ?? 0) - centre) || 0);
  }
  return residuals;
}

export function regressionAt({ level, terms }: Regression, values: readonly number[]): number {
  return terms.reduce(
    (sum, { centre, slope }, index) => sum + (slope * ((values[index] ?? centre) - centre) || 0),
    level,
  );
}

function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] ?? 0) * (b[index] ?? 0);
  return sum;
}
