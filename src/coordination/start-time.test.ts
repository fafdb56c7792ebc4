import fc from "fast-check";
import { expect, test } from "vitest";
import { chooseWait } from "./start-time.ts";

const HOUR = 3_600_000;
const NOW = Date.UTC(2027, 0, 5, 18);
const hourly = (aim, values) => ({ aim, at: (time) => values[Math.floor((time - NOW) / HOUR)] });
const price = (...values) => hourly("cheapest", values);
const carbon = (...values) => hourly("cleanest", values);

test.for([
  ["nothing is known", [], {}, undefined],
  ["the price is flat", [price(3, 3, 3, 3, 3)], {}, undefined],
  ["the price falls", [price(3, 3, 1, 1, 1)], {}, [2, "cheapest"]],
  ["it falls after the window", [price(3, 3, 3, 3, 1)], {}, undefined],
  ["it falls by a hair", [price(3, 2.99, 3, 3, 3)], {}, undefined],
  ["it falls below zero", [price(0, -1, -2, 0, 0)], {}, [2, "cheapest"]],
  ["a long run outlasts a dip", [price(5, 1, 9, 2, 2)], { durationMs: 2 * HOUR }, [3, "cheapest"]],
  ["the present price is unknown", [price(undefined, 1, 1, 1, 1)], {}, undefined],
  ["later prices are unknown", [price(3)], {}, undefined],
  ["only carbon varies", [price(3, 3, 3, 3), carbon(400, 100, 300, 300)], {}, [1, "cleanest"]],
  ["carbon breaks a tie", [price(3, 1, 1, 3), carbon(1, 400, 200, 1)], {}, [2, "cheapest"]],
  ["carbon comes first", [carbon(9, 1, 5, 5), price(3, 3, 1, 3)], {}, [1, "cleanest"]],
  ["no node is on", [], { wakeMs: 60_000 }, [3, "node"]],
  ["no node is on, and the price will rise", [price(1, 1, 3, 1)], { wakeMs: 60_000 }, [1, "node"]],
  ["a node takes longer than the window", [], { wakeMs: 4 * HOUR }, undefined],
  ["the window has closed", [price(3, 1)], { latest: NOW, wakeMs: 1 }, undefined],
])("%s", ([, rates, more, expected]) => {
  const wait = chooseWait({ now: NOW, latest: NOW + 3 * HOUR, durationMs: HOUR, rates, ...more });
  expect(wait && [(wait.until - NOW) / HOUR, wait.for]).toEqual(expected);
});

test("a run keeps to the time that it gave, as that comes near", () => {
  const leeway = { latest: NOW + 3 * HOUR, durationMs: HOUR, rates: [price(3, 1, 1, 1)], isWaiting: true };
  expect(chooseWait({ ...leeway, now: NOW + HOUR - 4321 }).until).toBe(NOW + HOUR);
  expect(chooseWait({ ...leeway, now: NOW + HOUR })).toBeUndefined();
});

test("no wait goes past the window, or ends at a dearer time", () => {
  const span = fc.integer({ min: 0, max: 5 * HOUR });
  const values = fc.array(fc.integer({ min: -5, max: 20 }), { minLength: 11, maxLength: 11 });
  fc.assert(
    fc.property(values, span, span, fc.option(span, { nil: undefined }), (prices, late, windowMs, wakeMs) => {
      const [now, rate] = [NOW + late, price(...prices)];
      const wait = chooseWait({ now, latest: now + windowMs, durationMs: 0, rates: [rate], wakeMs });
      if (!wait) return;
      expect(wait.until).toBeGreaterThan(now);
      expect(wait.until).toBeLessThanOrEqual(now + windowMs);
      expect(rate.at(wait.until)).toBeLessThanOrEqual(rate.at(now));
    }),
    { seed: 1, numRuns: 300 },
  );
});
