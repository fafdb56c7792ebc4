import { boost } from "./boosting.ts";
import { type Examples, rowsWhere } from "./examples.ts";
import { type Forest, sumTrees } from "./forest.ts";
import { blockResiduals, blockRows, type Learner, residualsOf } from "./held-out.ts";
import { type Loss, quantileLoss } from "./loss.ts";
import { type Estimator, estimate, type Model, MODEL_FORMAT } from "./model.ts";
import { fitCurve, type Regression, residualsFrom } from "./regression.ts";
import { clamp, quantileOf } from "./statistics.ts";

const TAIL = 0.05;
const LEAVES = 31;
const MOST_TREES = 130;

/** Every row must have its target. */
export function fitEstimator(examples: Examples, loss?: Loss): Estimator {
  const { features, target } = examples;
  const curve = fitCurve(examples);
  const start = startFrom(curve, examples);
  // With more leaves than rows, trees learn single episodes by heart.
  const steps = clamp(Math.round(target.length / LEAVES), 50, 200);
  // Many rows bear longer steps, which go as far in less time.
  const trees = Math.min(steps, MOST_TREES);
  const settings = {
    loss,
    trees,
    leaves: LEAVES,
    leastInLeaf: clamp(Math.round(target.length / 100), 3, 20),
    rate: 0.1 * (steps / trees),
  };
  return {
    features: features.map(({ name, values }, index) => ({
      name,
      ...rangeOf(values),
      slope: curve.terms[index]?.slope ?? 0,
    })),
    start,
    forest: boost({ features, target: residualsFrom(start, examples) }, settings),
    neverNegative: examples.target.every((value) => value >= 0),
  };
}

/** The part of the curve that helps the trees. */
function startFrom(curve: Regression, examples: Examples): Regression {
  const typicalMiss = (line: Regression): number =>
    quantileOf(residualsFrom(line, examples).map(Math.abs), 0.5);
  // One that explains less than half of the variance is only more for them to undo.
  const fits = typicalMiss(curve) < Math.SQRT1_2 * typicalMiss({ ...curve, terms: [] });
  // Trees that may only rise could not take a slope back where the truth levels off.
  const helps = (index: number): boolean => fits && !examples.features[index]?.rising;
  return { ...curve, terms: curve.terms.map((term, index) => (helps(index) ? term : { ...term, slope: 0 })) };
}

export function treeLearner(loss?: Loss): Learner {
  return (examples) => {
    const estimator = fitEstimator(examples, loss);
    return (values) => estimate(estimator, values);
  };
}

/** Trees cover less of new rows than of their own, so the level is set on held-out ones. */
export function fitQuantile(examples: Examples, share: number): Estimator {
  const loss = quantileLoss(share);
  const estimator = fitEstimator(examples, loss);
  estimator.forest.base += quantileOf(blockResiduals(treeLearner(loss), examples), share);
  return estimator;
}

export function fitModel(examples: Examples): Model {
  const misses = {
    features: examples.features.map(({ name, values }) => ({ name, values })),
    target: blockResiduals(treeLearner(), examples),
  };
  return {
    format: MODEL_FORMAT,
    ...fitEstimator(examples),
    margins: { low: fitMargin(misses, TAIL), high: fitMargin(misses, 1 - TAIL) },
  };
}

/** Every other block teaches where misses are large, and the rest set the level at which `share` of them is below. */
function fitMargin(misses: Examples, share: number): Forest {
  const size = blockRows(misses.target.length);
  const half = (which: number): Examples => rowsWhere(misses, (row) => Math.floor(row / size) % 2 === which);
  const forest = boost(half(0), {
    loss: quantileLoss(share),
    trees: 30,
    leaves: 4,
    leastInLeaf: 100,
    rate: 0.1,
  });
  const unexplained = residualsOf((values) => sumTrees(forest, values), half(1));
  return { ...forest, base: forest.base + quantileOf(unexplained, share) };
}

function rangeOf(values: Float64Array): { min: number; max: number } {
  let [min, max] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return min <= max ? { min, max } : { min: 0, max: 0 };
}
