import type { Examples } from "./examples.ts";
import { mean } from "./statistics.ts";

const MOST_SWEEPS = 10_000;

export interface Regression {
  /** The value where each feature is at its centre, which also stands in for a missing one. */
  level: number;
  terms: { centre: number; slope: number }[];
}

/** Least squares by coordinate descent, which takes a bound on the slopes and features that repeat each other. */
export function regress({ features, target }: Examples, leastSlope = -Infinity): Regression {
  const level = mean(target);
  const deviations = target.map((value) => value - level);
  const columns = features.map(({ values }) => {
    const centre = mean(values.filter((value) => !Number.isNaN(value))) || 0;
    return { centre, values: values.map((value) => value - centre || 0) };
  });
  const terms = columns.map(({ centre, values }) => ({
    centre,
    slope: 0,
    spread: dot(values, values),
    withTarget: dot(values, deviations),
    withOthers: Float64Array.from(columns, (other) => dot(values, other.values)),
  }));
  const slopes = new Float64Array(terms.length);
  const negligible = dot(deviations, deviations) * 1e-16;
  for (let sweep = 0, moved = Infinity; sweep < MOST_SWEEPS && moved > negligible; sweep++) {
    moved = 0;
    for (const [index, term] of terms.entries()) {
      if (term.spread === 0) continue;
      const step = (term.withTarget - dot(term.withOthers, slopes)) / term.spread;
      const slope = Math.max(leastSlope, term.slope + step);
      moved += (slope - term.slope) ** 2 * term.spread;
      slopes[index] = term.slope = slope;
    }
  }
  return { level, terms: terms.map(({ centre, slope }) => ({ centre, slope })) };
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
