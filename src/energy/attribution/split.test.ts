import fc from "fast-check";
import { expect, test } from "vitest";
import { drawsOf } from "./draw.ts";
import { split } from "./split.ts";

const amount = (max) => fc.nat(max * 100).map((value) => value / 100);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });

test("the shares add up to the meter, and none is negative", () => {
  const consumer = fc.record({ cores: maybe(amount(20)), reservedCores: amount(20), gpus: fc.nat(2) });
  const node = fc.record({
    machine: fc.record({
      name: fc.constant("n"),
      cores: fc.nat(32),
      allocatable: fc.nat(32),
      gpus: fc.nat(4),
    }),
    curve: fc.record({
      watts: fc.array(amount(500), { minLength: 2 }).map((watts) => watts.sort((a, b) => a - b)),
      quality: fc.constantFrom("modelled", "estimated"),
    }),
    presence: amount(1),
    metered: fc.record({ watts: amount(2000) }),
    usedCores: maybe(amount(40)),
    consumers: fc.array(consumer),
  });
  fc.assert(
    fc.property(node, (window) => {
      const parts = split(window, drawsOf([window], []).get("n")).flatMap((share) => [
        share.activeWatts,
        share.idleWatts,
      ]);
      expect(parts.reduce((a, b) => a + b)).toBeCloseTo(window.metered.watts, 6);
      expect(Math.min(...parts)).toBeGreaterThanOrEqual(0);
    }),
    { numRuns: 1000 },
  );
});

test("what the CPUs do not explain goes to the Pod that holds the GPU", () => {
  const window = {
    machine: { name: "n", cores: 10, allocatable: 10, gpus: 2 },
    curve: { watts: [200, 300], quality: "modelled" },
    presence: 1,
    usedCores: 5,
    consumers: [
      { cores: 1, reservedCores: 1, gpus: 1 },
      { cores: 4, reservedCores: 2, gpus: 0 },
    ],
  };
  const [training, web] = split(window, drawsOf([{ ...window, metered: { watts: 550 } }], []).get("n"));
  expect(training).toMatchObject({ activeWatts: 310, idleWatts: 100 });
  expect(web).toMatchObject({ activeWatts: 40, idleWatts: 80 });
  expect(drawsOf([window], []).get("n")).toEqual({ watts: 515, idleWatts: 200, quality: "estimated" });
});
