import fc from "fast-check";
import { expect, test } from "vitest";
import { wattsAt } from "../../contracts/power-curve.ts";
import { genericCurve } from "./generic.ts";
import { learnCurve } from "./learning.ts";

const MINUTE = 60_000;
const PRIOR = genericCurve({ cores: 32, gpus: 0 });
const truth = (use) => 120 + 380 * use - 150 * use ** 2;
const randoms = (count, seed) =>
  fc.sample(fc.noBias(fc.nat(1000)), { numRuns: count, seed }).map((value) => value / 1000);
const observed = (uses, wattsOf) =>
  uses.map((use, index) => ({ at: index * MINUTE, spanMs: MINUTE, use, watts: wattsOf(use, index) }));
const worstError = (curve, uses) =>
  Math.max(...uses.map((use) => Math.abs(wattsAt(curve, use) - truth(use))));

test("a curve never falls, whatever the meter says", () => {
  const reading = fc.tuple(
    fc.double({ min: 0, max: 1, noNaN: true }),
    fc.double({ min: 1, max: 2000, noNaN: true }),
  );
  fc.assert(
    fc.property(fc.array(reading, { minLength: 10, maxLength: 150, size: "max" }), (readings) => {
      const { watts } = learnCurve(
        observed(
          readings.map(([use]) => use),
          (_, index) => readings[index][1],
        ),
        PRIOR,
        MINUTE,
      );
      expect(watts.every((value, index) => value >= (watts[index - 1] ?? 0))).toBe(true);
    }),
  );
});

test("it follows a bent curve through noise and spikes, with the idle draw apart", () => {
  const noise = randoms(1000, 2);
  const readings = observed(
    randoms(1000, 1),
    (use, index) => truth(use) + 16 * (noise[index] - 0.5) + (index % 25 === 0 ? 900 : 0),
  );
  const curve = learnCurve(readings, PRIOR, MINUTE);
  expect(curve.lagMs).toBe(0);
  expect(worstError(curve, [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])).toBeLessThan(5);
});

test("a node whose load never varies keeps its own level and borrows a slope", () => {
  const curve = learnCurve(
    observed(Array(30).fill(0.25), () => 300),
    PRIOR,
    MINUTE,
  );
  const slope = 32 * (3.46 - 0.71);
  expect([curve.watts[0], curve.watts.at(-1)]).toEqual([300 - slope / 4, 300 + slope * 0.75]);
  expect(
    learnCurve(
      observed(Array(9).fill(0.25), () => 300),
      PRIOR,
      MINUTE,
    ),
  ).toBeUndefined();
});

// The BMC shows the mean of a minute that ended 40 s before its last refresh, which comes 20 s into each window.
test.each([1, 2, 7])(
  "a BMC that refreshes once a minute and lags is aligned, with a load that changes every %i minutes",
  (lasts) => {
    const levels = randoms(800, 3);
    const uses = levels.map((_, minute) => levels[Math.floor(minute / lasts)]);
    const drawAt = (second) => truth(uses[Math.max(0, Math.floor(second / 60))]);
    const meanOf = (count, value) =>
      Array.from({ length: count }, (_, step) => value(step)).reduce((a, b) => a + b) / count;
    const shown = (second) =>
      meanOf(6, (step) => drawAt(Math.floor((second - 20) / 60) * 60 + 20 - 100 + step * 10));
    const readings = observed(uses, (_, minute) => meanOf(6, (step) => shown(minute * 60 + step * 10)));
    const curve = learnCurve(readings, PRIOR, MINUTE);
    expect(Math.abs(curve.lagMs - 100_000)).toBeLessThanOrEqual(25_000);
    const errorOf = (learned) => worstError(learned, [0.2, 0.35, 0.5, 0.65, 0.8]);
    expect(errorOf(curve)).toBeLessThan(truth(1) * 0.05);
    // Windows of another length are left as they are.
    expect(errorOf(curve)).toBeLessThan(errorOf(learnCurve(readings, PRIOR, 1000)));
  },
);
