import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { synthetic } from "../../../test/support/examples.ts";
import { challenge, LEAST_ROWS } from "./challenge.ts";
import { rowsWhere, valuesAt } from "./examples.ts";
import { fitEstimator, fitModel, treeLearner } from "./fit.ts";
import { residualsOf } from "./held-out.ts";
import { ABSOLUTE, quantileLoss, SQUARED } from "./loss.ts";
import { estimate, predict } from "./model.ts";
import { regress } from "./regression.ts";
import { meanAbsolute, quantileOf } from "./statistics.ts";
import { Trainer } from "./trainer.ts";

const SERVICE = { width: 2, target: ([load], { normal }) => 100 + 200 * load + (1 + 10 * load) * normal() };
const share = (values, test) => values.filter(test).length / values.length;

describe("boosting", () => {
  it("never falls in a rising feature, whatever the loss, the data and the gaps", () => {
    const input = fc.oneof(fc.double({ min: -0.2, max: 1.2, noNaN: true }), fc.constant(Number.NaN));
    const loss = fc.constantFrom(undefined, SQUARED, ABSOLUTE, quantileLoss(0.9));
    const others = fc.array(fc.tuple(input, input), { minLength: 4, maxLength: 4 });
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 1000 }), loss, others, (seed, loss, others) => {
        const target = ([a, b, c], { normal }) => Math.sin(9 * a * b) + a * c - b + normal() / 3;
        const examples = synthetic({ width: 3, target, gaps: seed % 2 ? 0.2 : 0 }, 200, seed);
        examples.features[0].rising = examples.features[1].rising = true;
        const estimator = fitEstimator(examples, loss);
        const sweep = Array.from({ length: 70 }, (_, step) => step / 50 - 0.2);
        for (const [other, free] of others) {
          for (const row of [(x) => [x, other, free], (x) => [other, x, free]]) {
            const values = sweep.map((x) => estimate(estimator, row(x)));
            expect(values).toEqual(values.toSorted((a, b) => a - b));
          }
        }
      }),
      { numRuns: 16 },
    );
  });

  it.each([
    ["low", (x) => x < 0.2, 10],
    ["high", (x) => x > 0.8, 50],
  ])("learns that the missing values are the %s ones", (_, isLost, expected) => {
    const examples = synthetic({ width: 1, target: ([x]) => (x < 0.5 ? 10 : 50) }, 500, 1);
    const [feature] = examples.features;
    feature.values = feature.values.map((x) => (isLost(x) ? Number.NaN : x));
    const predictor = treeLearner()(examples);
    expect([Number.NaN, 0.3, 0.7].map((x) => Math.round(predictor([x])))).toEqual([expected, 10, 50]);
  });

  it("is not moved by a few wild readings, within its range or beyond", () => {
    const examples = synthetic(SERVICE, 1000, 1);
    for (const row of [5, 300, 700]) examples.target[row] = 160_000;
    const predictor = treeLearner()(examples);
    expect(meanAbsolute(residualsOf(predictor, synthetic(SERVICE, 1000, 2)))).toBeLessThan(6);
    expect(Math.abs(predictor([2, 0.5]) - 500)).toBeLessThan(15);
  });

  it("finds quantiles as sorting does", () => {
    fc.assert(
      fc.property(fc.array(fc.nat(9), { minLength: 1 }), fc.nat(), (values, pick) => {
        const rank = pick % values.length;
        const found = quantileOf(Float64Array.from(values), rank / (values.length - 1 || 1));
        expect(found).toBeCloseTo(values.toSorted((a, b) => a - b)[rank]);
      }),
    );
  });

  it("is compared with a regression that finds slopes of either sign", () => {
    const { terms } = regress(synthetic({ width: 3, target: ([a, b]) => 3 * a - 2 * b }, 50, 1));
    expect(terms.map(({ slope }) => slope)).toEqual([3, -2, 0].map((slope) => expect.closeTo(slope, 5)));
  });
});

describe("a model", () => {
  const examples = synthetic(SERVICE, 2000, 1);
  const model = fitModel(examples);

  it("is the same each time, and survives JSON", () => {
    const small = synthetic({ ...SERVICE, gaps: 0.2 }, 200, 1);
    const stored = JSON.parse(JSON.stringify(fitModel(small)));
    const rows = [...small.target.keys()].map((row) => valuesAt(small.features, row));
    const again = fitModel(small);
    expect(rows.map((row) => predict(stored, row))).toEqual(rows.map((row) => predict(again, row)));
  });

  it("holds nine in ten new rows in an interval that widens with the noise", () => {
    const { features, target } = synthetic(SERVICE, 2000, 2);
    const covered = share(target, (value, row) => {
      const { low, high } = predict(model, valuesAt(features, row));
      return low <= value && value <= high;
    });
    expect(Math.abs(covered - 0.9)).toBeLessThan(0.03);
    const [calm, noisy] = [0.1, 0.9].map((load) => predict(model, [load, 0.5]));
    expect(noisy.high - noisy.low).toBeGreaterThan(2 * (calm.high - calm.low));
  });

  it("goes on from its edge along the curve, says so, and stays above zero", () => {
    const { max } = model.features[0];
    const [edge, past, far, below] = [max, max + 1e-9, 2, -5].map((load) => predict(model, [load, 0.5]));
    expect([edge.outside, past.outside, below.outside]).toEqual([[], ["x0"], ["x0"]]);
    expect(past.value).toBeCloseTo(edge.value, 5);
    expect(Math.abs(far.value - 500)).toBeLessThan(15);
    expect(far.high - far.low).toBeGreaterThan(edge.high - edge.low + 100);
    expect(below).toMatchObject({ value: 0, low: 0 });
  });
});

describe("a challenge", () => {
  const examples = synthetic(SERVICE, 400, 1);
  const early = rowsWhere(examples, (row) => row < 300);
  const current = { model: fitModel(early), seenRows: 300 };

  it("is won where the service has changed, and lost to a model that knows more", () => {
    const changed = {
      ...examples,
      target: examples.target.map((value, row) => value + (row < 100 ? 0 : 50)),
    };
    const won = challenge(changed, { ...current, seenRows: 100 });
    expect(won.heldOutError).toBeLessThan(won.currentError / 2);
    expect(predict(won.model, [0.5, 0.5]).value).toBeGreaterThan(235);

    const misled = { ...examples, target: examples.target.map((value, row) => value + (row < 300 ? 50 : 0)) };
    const lost = challenge(misled, current);
    expect(lost.model).toBeUndefined();
    expect(lost.currentError).toBeLessThan(lost.heldOutError / 2);
  });

  it("judges the current model only on rows that are new to it", () => {
    const spoilt = { ...examples, target: examples.target.map((value, row) => (row < 370 ? 0 : value)) };
    expect(challenge(spoilt, { ...current, seenRows: 370 }).currentError).toBeLessThan(10);
    expect(Object.keys(challenge(examples, { ...current, seenRows: 390 }))).toEqual(["heldOutError", "rows"]);
  });

  it("replaces a model of other features, and takes an infinity for a gap", () => {
    const other = structuredClone(early);
    other.features[1].name = "memory";
    other.features[1].values[0] = other.target[1] = Infinity;
    const { model, ...verdict } = challenge(other, current);
    expect(verdict).toEqual({ heldOutError: expect.closeTo(5, -1), rows: 299 });
    expect(model.features[1]).toMatchObject({ name: "memory", max: expect.closeTo(1, 1) });
  });

  it("runs in a thread, which outlives neither a refusal, an abort nor the trainer", async () => {
    const trainer = new Trainer();
    const { signal } = new AbortController();
    const few = rowsWhere(examples, (row) => row < LEAST_ROWS - 1);
    await expect(trainer.challenge(few, undefined, signal)).rejects.toThrow("needs 100 rows");
    await expect(trainer.challenge(early, undefined, AbortSignal.timeout(5))).rejects.toThrow("abort");
    const { model } = await trainer.challenge(early, undefined, signal);
    expect(model).toEqual(current.model);
    const cutShort = trainer.challenge(early, undefined, signal).catch((error) => error.name);
    await trainer.close();
    expect(await cutShort).toBe("AbortError");
    expect(process.report.getReport().workers).toEqual([]);
  });
});
