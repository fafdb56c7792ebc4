import { expect, test } from "vitest";
import { queryRate } from "./rate.ts";

const [HOUR, DAY] = [3_600_000, 86_400_000];

test("a queried price is taken to repeat its last day, also through an outage", async () => {
  const prometheus = {
    series: async (_query, { from, to, stepMs }) => {
      const times = Array.from({ length: (to - from) / stepMs + 1 }, (_, index) => from + index * stepMs);
      return [{ points: times.map((at) => [at, at % DAY < 6 * HOUR ? 1 : 3]) }];
    },
  };
  const rate = queryRate(prometheus, "price", 10);
  const guessAt = async (now) => [11 * DAY - HOUR, 11 * DAY + HOUR].map(await rate.foresee(now));
  expect(await guessAt(10 * DAY + 18 * HOUR)).toEqual([30, 10]);
  prometheus.series = () => Promise.reject(new Error("refused"));
  expect(await guessAt(10 * DAY + 19 * HOUR)).toEqual([30, 10]);
});
