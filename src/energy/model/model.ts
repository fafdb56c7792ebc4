import { type Forest, sumTrees } from "./forest.ts";
import { type Regression, regressionAt } from "./regression.ts";
import { clamp } from "./statistics.ts";

export type { Examples } from "./examples.ts";

export const MODEL_FORMAT = 1;

/** A model without its interval. */
export interface Estimator {
  /** Each with the range that was learned, and the slope of the curve that goes on from there. */
  features: { name: string; min: number; max: number; slope: number }[];
  /** Within those ranges, the trees correct this line. */
  start: Regression;
  forest: Forest;
  /** No target was negative, so no prediction is. */
  neverNegative: boolean;
}

/** Plain JSON, and a stored format. */
export interface Model extends Estimator {
  format: typeof MODEL_FORMAT;
  /** What to add to the value for each end of the interval. */
  margins: { low: Forest; high: Forest };
}

export interface Prediction {
  value: number;
  /** Nine in ten held-out rows lay between these. */
  low: number;
  high: number;
  /** The features that are beyond what was learned. */
  outside: string[];
}

/** `values` are in the order of the model's features. NaN is a missing value. */
export function predict(model: Model, values: readonly number[]): Prediction {
  const value = estimate(model, values);
  // No held-out row vouches for the curve, so all that it adds is in doubt.
  const doubt = curveSteps(model, values).reduce((sum, step) => sum + Math.abs(step), 0);
  const low = value + Math.min(0, sumTrees(model.margins.low, values)) - doubt;
  const high = value + Math.max(0, sumTrees(model.margins.high, values)) + doubt;
  return { value, low: floored(model, low), high, outside: outsideOf(model, values) };
}

/** Trees are level beyond their range, so the curve takes over from their value at its edge. */
export function estimate(estimator: Estimator, values: readonly number[]): number {
  const within = estimator.features.map(({ min, max }, index) =>
    clamp(values[index] ?? Number.NaN, min, max),
  );
  const atEdge = regressionAt(estimator.start, within) + sumTrees(estimator.forest, within);
  return floored(
    estimator,
    curveSteps(estimator, values).reduce((sum, step) => sum + step, atEdge),
  );
}

export function outsideOf({ features }: Estimator, values: readonly number[]): string[] {
  return features.filter((feature, index) => excess(feature, values[index]) !== 0).map(({ name }) => name);
}

function curveSteps({ features }: Estimator, values: readonly number[]): number[] {
  return features.map((feature, index) => feature.slope * excess(feature, values[index]) || 0);
}

function excess({ min, max }: Estimator["features"][number], value = Number.NaN): number {
  return value - clamp(value, min, max) || 0;
}

function floored({ neverNegative }: Estimator, value: number): number {
  return neverNegative ? Math.max(0, value) : value;
}
