import { expect, it } from "vitest";
import { boost } from "../../src/energy/model/boosting.ts";
import { fitQuantile, treeLearner } from "../../src/energy/model/fit.ts";
import { sumTrees } from "../../src/energy/model/forest.ts";
import { residualsOf } from "../../src/energy/model/held-out.ts";
import { ABSOLUTE, quantileLoss, SQUARED } from "../../src/energy/model/loss.ts";
import { estimate } from "../../src/energy/model/model.ts";
import { friedman, rootMeanSquare, synthetic } from "../support/examples.ts";
import { lightgbm } from "../support/lightgbm.ts";

const AS_LIGHTGBM = { trees: 200, leaves: 31, leastInLeaf: 20, rate: 0.1 };
const covered = (residuals) => residuals.filter((residual) => residual <= 0).length / residuals.length;

async function beside({ gaps = 0, rising = [], loss, parameters }) {
  const [examples, unseen] = [1, 2].map((seed) => synthetic({ ...friedman(8), width: 6, gaps }, 4000, seed));
  for (const index of rising) examples.features[index].rising = true;
  const peer = lightgbm(examples, unseen, parameters);
  const forest = boost(examples, { ...AS_LIGHTGBM, loss });
  const ours = residualsOf((values) => sumTrees(forest, values), unseen);
  const theirs = (await peer).predictions.map((value, row) => unseen.target[row] - value);
  return { examples, unseen, ours, theirs };
}

it.each([
  ["squared loss", { loss: SQUARED, parameters: "objective=l2" }],
  ["absolute loss", { loss: ABSOLUTE, parameters: "objective=l1" }],
  ["missing values", { loss: SQUARED, gaps: 0.15, parameters: "objective=l2" }],
  // The third feature truly falls at first, so a constraint that was ignored would show as a far lower error.
  [
    "rising features",
    { loss: SQUARED, rising: [2, 3], parameters: "objective=l2 monotone_constraints=0,0,1,1,0,0" },
  ],
])("errs as LightGBM does with %s, and no more with its own defaults", async (_, settings) => {
  const { examples, unseen, ours, theirs } = await beside(settings);
  expect(Math.abs(rootMeanSquare(ours) / rootMeanSquare(theirs) - 1)).toBeLessThan(0.03);
  expect(rootMeanSquare(residualsOf(treeLearner()(examples), unseen))).toBeLessThan(
    1.03 * rootMeanSquare(theirs),
  );
});

it("covers as little as LightGBM with a quantile, until it is calibrated", async () => {
  const settings = { loss: quantileLoss(0.9), parameters: "objective=quantile alpha=0.9" };
  const { examples, unseen, ours, theirs } = await beside(settings);
  expect(Math.abs(covered(ours) - covered(theirs))).toBeLessThan(0.03);
  expect(covered(theirs)).toBeLessThan(0.87);
  const estimator = fitQuantile(examples, 0.9);
  expect(Math.abs(covered(residualsOf((values) => estimate(estimator, values), unseen)) - 0.9)).toBeLessThan(
    0.02,
  );
});
