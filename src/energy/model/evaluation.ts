import type { Examples } from "./examples.ts";
import { fitEstimator, fitQuantile } from "./fit.ts";
import { blockResiduals, laterResiduals, type Learner, residualsOf } from "./held-out.ts";
import { type Estimator, estimate } from "./model.ts";
import { regress, regressionAt } from "./regression.ts";
import { meanAbsolute } from "./statistics.ts";

export interface ByTrial<T> {
  training: T;
  heldOutBlocks: T;
  last30Percent: T;
}

export interface Evaluation {
  /** Mean absolute errors. */
  model: ByTrial<number>;
  regression: ByTrial<number>;
  /** For a quantile: the share of targets that were at most the prediction. */
  covered?: ByTrial<number>;
}

export function fitFor(examples: Examples, quantile?: number): Estimator {
  return quantile === undefined ? fitEstimator(examples) : fitQuantile(examples, quantile);
}

export function evaluate(examples: Examples, quantile?: number): Evaluation {
  const model = trials(examples, (rows) => {
    const estimator = fitFor(rows, quantile);
    return (values) => estimate(estimator, values);
  });
  const regression = trials(examples, (rows) => {
    const line = regress(rows);
    return (values) => regressionAt(line, values);
  });
  return {
    model: summed(model, meanAbsolute),
    regression: summed(regression, meanAbsolute),
    ...(quantile !== undefined && {
      covered: summed(model, (residuals) => residuals.filter((each) => each <= 0).length / residuals.length),
    }),
  };
}

function trials(examples: Examples, learn: Learner): ByTrial<Float64Array> {
  return {
    training: residualsOf(learn(examples), examples),
    heldOutBlocks: blockResiduals(learn, examples),
    last30Percent: laterResiduals(learn, examples, Math.floor(examples.target.length * 0.7)),
  };
}

function summed(trials: ByTrial<Float64Array>, sum: (residuals: Float64Array) => number): ByTrial<number> {
  return {
    training: sum(trials.training),
    heldOutBlocks: sum(trials.heldOutBlocks),
    last30Percent: sum(trials.last30Percent),
  };
}
