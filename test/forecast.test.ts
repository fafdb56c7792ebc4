import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Forecaster } from "../src/energy/forecast/forecaster.ts";
import { seriesFrom } from "../src/energy/forecast/from-table.ts";
import { backtest, outlook, scoreOf } from "../src/energy/forecast/replay.ts";
import { parseTable } from "../src/formats/csv/table.ts";
import { ebbtide } from "./support/cli.ts";
import { synthetic } from "./support/examples.ts";

const STEP = 900_000;
const DAY = 96;
const START = Date.UTC(2027, 0, 4);
const at = (step) => START + step * STEP;
const wave = (step) => 100 + 70 * Math.sin((2 * Math.PI * step) / DAY);
const noisy =
  (shape) =>
  (step, { normal }) =>
    shape(step) * (1 + 0.03 * normal());
const office = (step) => (step % (7 * DAY) < 5 * DAY && step % DAY >= 36 && step % DAY < 70 ? 100 : 10);
const seriesOf = (values) => ({ start: START, stepMs: STEP, values: Float64Array.from(values) });

function load(days, valueAt) {
  let step = 0;
  return seriesOf(
    synthetic({ width: 0, target: (_, draws) => valueAt(step++, draws) }, days * DAY, 1).target,
  );
}

function walk() {
  let level = 1000;
  return (_, { normal }) => (level += 5 * normal());
}

describe("the forecaster", () => {
  // The last column is the most error, as a share of the latest value's.
  test.each([
    ["a daily wave", noisy(wave), 0.3],
    ["office hours", noisy(office), 0.45],
    ["a rhythm that fits no day", noisy((step) => (step % 7 < 2 ? 100 : 20)), 0.05],
    ["noise", noisy(() => 100), 0.75],
    ["a random walk", walk(), 1.02],
    ["steady growth", noisy((step) => wave(step) * Math.exp(step / 500)), 0.35],
    ["a level that rose tenfold", noisy((step) => wave(step) * (step > 7 * DAY ? 10 : 1)), 0.4],
    ["a level that fell tenfold", noisy((step) => wave(step) * (step > 7 * DAY ? 1 : 10)), 0.6],
    ["noise that grows", (step, { normal }) => 100 + normal() * (step > 12 * DAY ? 20 : 1), 0.8],
    ["one absurd value", noisy((step) => (step === 8 * DAY ? 1e12 : wave(step))), 0.35],
    ["a load that was flat at first", noisy((step) => (step < 6 * DAY ? 0 : wave(step))), 0.4],
    [
      "gaps",
      noisy((step) => (step % 5 === 0 || Math.floor(step / DAY) === 8 ? Number.NaN : wave(step))),
      0.3,
    ],
  ])("follows %s, within a calibrated bound", (_, valueAt, most) => {
    const score = scoreOf(backtest(load(18, valueAt), 4 * STEP, at(9 * DAY)));
    expect(score.error / score.latestValueError).toBeLessThan(most);
    expect(Math.abs(score.coverage - 0.95)).toBeLessThan(0.03);
  });

  test("follows the pattern only where that beats the latest value", () => {
    const [wandering, regular] = [load(8, walk()), load(8, noisy(wave))];
    expect(outlook(wandering, STEP).forecasts).toMatchObject([
      { method: "latest", value: wandering.values.at(-1) },
    ]);
    const { forecasts, standing } = outlook(regular, 12 * STEP);
    for (const [index, { method, value }] of forecasts.entries()) {
      expect(method).toBe("pattern");
      expect(Math.abs(value / wave(index) - 1)).toBeLessThan(0.06);
    }
    expect(standing).toMatchObject({ ready: true, trusted: true });
    expect(standing.error).toBeLessThan(standing.latestValueError / 5);
  });

  test.each([0, 0.1, -3])("forecasts a constant %d as itself", (value) => {
    const { forecasts, standing } = outlook(
      load(3, () => value),
      STEP,
    );
    expect(forecasts).toMatchObject([{ value, upper: value }]);
    expect(standing).toEqual({ ready: true, trusted: true, error: 0, latestValueError: 0, coverage: 1 });
  });

  test.each([2 ** -300, 2 ** 300])("forecasts the same in a unit of %d", (unit) => {
    const series = load(4, noisy(wave));
    const [plain] = outlook(series, STEP).forecasts;
    const [scaled] = outlook(seriesOf(series.values.map((value) => value * unit)), STEP).forecasts;
    expect(scaled.value / unit).toBeCloseTo(plain.value, 6);
    expect(scaled.upper / unit).toBeCloseTo(plain.upper, 6);
  });

  test("says when it will be ready, and why it is not trusted", () => {
    const forecaster = new Forecaster({ stepMs: STEP, horizonMs: STEP });
    let step = 0;
    const feed = (count, valueAt) => {
      for (const end = step + count; step < end; step++) forecaster.observe(at(step), valueAt(step));
      return forecaster.standing;
    };
    expect(feed(2, () => undefined).reason).toMatch(/no history/);
    expect(forecaster.forecast(at(2))).toBeUndefined();
    expect(feed(DAY - 1, wave)).toMatchObject({
      ready: false,
      trusted: false,
      readyAt: at(DAY + 2),
      reason: "there is too little history; it will be ready at 2027-01-05T00:30:00Z",
    });
    expect(feed(1, wave).ready).toBe(true);
    expect(feed(12, () => Number.NaN)).toMatchObject({
      trusted: false,
      reason: "there has been no value since 2027-01-05T00:30:00Z",
    });
    expect(forecaster.forecast(at(step)).value).toBeGreaterThan(50);
    expect(feed(DAY, wave).trusted).toBe(true);
    expect(feed(30, () => 2 ** ((step - 2 * DAY) ** 2 / 8))).toMatchObject({
      trusted: false,
      reason: expect.stringMatching(/bound in only/),
    });
  });

  const anyLoad = fc.oneof(
    fc.constantFrom(0, Number.NaN),
    fc.nat(100),
    fc.double({ min: 0, max: 1e100, noNaN: true }),
  );
  const anyLoads = fc.array(anyLoad, { minLength: 10, maxLength: 150, size: "max" });
  const anyStep = fc.constantFrom(20_000, 420_000, 3_600_000, 86_400_000);

  test("never looks at the future", () => {
    const usual = [...load(1, noisy(wave)).values];
    fc.assert(
      fc.property(
        anyLoads,
        anyLoads,
        anyStep,
        fc.double({ min: 0.1, max: 9, noNaN: true }),
        (one, other, stepMs, ahead) => {
          const [first, second] = [one, other].map((future) =>
            backtest({ ...seriesOf([...usual, ...future]), stepMs }, ahead * stepMs, START)
              .filter((trial) => trial.at - ahead * stepMs < START + usual.length * stepMs - 1)
              .map(({ forecast }) => forecast),
          );
          expect(first).toEqual(second);
        },
      ),
      { numRuns: 25 },
    );
  });

  test("stays finite and never negative, and takes a skipped step for a gap", () => {
    fc.assert(
      fc.property(anyLoads, anyStep, (values, stepMs) => {
        const [told, skipping] = [0, 1].map(() => new Forecaster({ stepMs, horizonMs: 3 * stepMs }));
        for (const [step, value] of [1, ...values].entries()) {
          told.observe(step * stepMs, value);
          if (!Number.isNaN(value)) skipping.observe(step * stepMs, value);
          const made = told.forecast((step + 3) * stepMs);
          expect(made.value >= 0 && made.upper >= made.value && made.upper < Infinity).toBe(true);
          expect(skipping.forecast(made.at)).toEqual(made);
        }
      }),
      { numRuns: 40 },
    );
  });
});

describe("a load in a table", () => {
  const read = (text, reading = {}) =>
    seriesFrom(parseTable(text.replaceAll("@", "2027-01-04 ").replaceAll("|", "\n"), "load.csv"), {
      stepMs: STEP,
      ...reading,
    });

  test("is the mean of each step's rows, in whichever order they come", () => {
    const { column, series, notes } = read(
      "service,time,rps|web,@00:50,7|web,@00:05,1|web,@00:20,|web,@00:05,2|web,@00:10,6|web,@00:55,9",
    );
    expect({ column, series }).toEqual({ column: "rps", series: seriesOf([3, Number.NaN, Number.NaN, 8]) });
    expect(notes.join("\n")).toMatch(
      /1 of 6 rows lack.*\n.*1 of 6 rows repeat.*\n.*2 of 4 steps have no value/,
    );
  });

  test.each([
    ["time,a,b|@00:00,1,2", {}, /name one with --column: "a", "b"/],
    ["time,a,b|@00:00,1,2|@00:05,oops,2", {}, /name one with --column/],
    ["time,a|@00:00,1|@00:05,oops", {}, /load.csv:3: a: "oops" is not a number/],
    ["time,a|@00:00,1", { column: "time" }, /holds the times/],
    ["a,b|1,2", {}, /name it with --time-column/],
    ["time,a|@00:00,|@00:05,", {}, /no row has both/],
    ["time,a|@00:00,1|@01:00,2|@02:00,3", {}, /set --step 1h or longer/],
    [
      "time,a|@00:00,1|@00:05,1|@00:10,1|1970-01-01 00:00,2",
      {},
      /1970-01-01T00:00:00Z \(line 5\).*limit of 600000/,
    ],
  ])("refuses %s", (text, reading, message) => {
    expect(() => read(text, reading)).toThrow(message);
  });
});

describe("ebbtide forecast", () => {
  const rows = [4, 2, 6, "", 8, 5].map((value, step) => `${new Date(at(step)).toISOString()},${value}`);
  const run = (flags) =>
    ebbtide(["forecast", "load.csv", "--step", "15m", ...flags.split(" ")], {
      files: { "load.csv": ["time,rps", ...rows].join("\n") },
    });

  test("prints each step after the warm-up, and its score", async () => {
    const { stdout, stderr } = await run("--horizon 20m --backtest --warm-up 45m");
    expect(stdout).toMatch(
      /^time,actual,forecast,upper\n2027-01-04T00:45:00Z,,2,[\d.]+\n.*01:00:00Z,8,6,[\d.]+\n.*01:15:00Z,5,6,[\d.]+\n$/,
    );
    expect(stderr).toMatch(/rounded up to 30m[^]*over 2 steps: the error is 23.1%/);
  });

  test("prints the coming steps, and says that it is not ready", async () => {
    const { stdout, stderr } = await run("--horizon 30m --json");
    expect(JSON.parse(stdout)).toMatchObject({
      standing: { ready: false, readyAt: "2027-01-05T00:15:00Z" },
      items: [{ time: "2027-01-04T01:30:00Z", forecast: 5 }, { time: "2027-01-04T01:45:00Z" }],
    });
    expect(stderr).toMatch(/too little history/);
  });

  test.each([
    ["--backtest", /too little history: it spans 1h30m.*starts at 2027-01-11T00:00:00Z/],
    ["--horizon 30d", /2880 steps, more than the limit of 1500/],
  ])("refuses %s", async (flags, message) => {
    expect(await run(flags)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
  });
});
