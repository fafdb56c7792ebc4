import { boost } from "./boosting.ts";
import { type Examples, rowsWhere } from "./examples.ts";
import { type Forest, sumTrees } from "./forest.ts";
import { blockResiduals, blockRows, type Learner, residualsOf } from "./held-out.ts";
import { ABSOLUTE, type Loss, quantileLoss } from "./loss.ts";
import { type Estimator, estimate, type Model, MODEL_FORMAT } from "./model.ts";
import { regress } from "./regression.ts";
import { clamp, quantileOf } from "./statistics.ts";

const TAIL = 0.05;

/** Every row must have its target. */
export function fitEstimator(examples: Examples, loss: Loss = ABSOLUTE): Estimator {
  const leastInLeaf = clamp(Math.floor(examples.target.length / 20), 2, 20);
  const curve = regress(examples, 0);
  return {
    features: examples.features.map(({ name, values }, index) => ({
      name,
      ...rangeOf(values),
      slope: curve.terms[index]?.slope ?? 0,
    })),
    forest: boost(examples, { loss, trees: 200, leaves: 31, leastInLeaf, rate: 0.1 }),
    neverNegative: examples.target.every((value) => value >= 0),
  };
}

export function treeLearner(loss?: Loss): Learner {
  return (examples) => {
    const estimator = fitEstimator(examples, loss);
    return (values) => estimate(estimator, values);
  };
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
