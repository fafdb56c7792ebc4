import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { wattsAt } from "../contracts/power-curve.ts";
import { parseTable } from "../formats/csv/table.ts";
import { YamlDocument } from "../formats/yaml-document.ts";
import { Hpa } from "./cluster/hpa.ts";
import { optimumOf } from "./optimum.ts";
import { POLICIES } from "./policies.ts";
import { replay } from "./replay.ts";
import { rowsOf, withSavings } from "./report/summary.ts";
import { readScenario } from "./scenario/reading.ts";
import { filesOf } from "./scenario/writing.ts";

const START = Date.UTC(2027, 0, 4);
const at = (minute) => new Date(START + minute * 60_000).toISOString();
const NODE = { name: "n", count: 3, cpu: 8, memory: "32Gi", bootTime: "2m", offWatts: 10, watts: [100, 200] };
const WEB = { name: "web", load: { file: "load.csv" }, pod: { cpu: 1 }, hpa: { maxReplicas: 24 } };
const csvOf = (cores) => ["time,cores", ...cores.map((value, minute) => `${at(minute)},${value}`)].join("\n");
const held = (value, minutes) => Array(minutes).fill(value);

const read = (text, files) =>
  readScenario(new YamlDocument(text, "case.yaml"), async (file, options) =>
    parseTable(files[file], file, options),
  );

function scenarioOf(cores, written = {}, files = {}) {
  const usual = { duration: `${cores.length}m`, minNodes: 1, nodes: [NODE], services: [WEB] };
  return read(JSON.stringify({ ...usual, ...written }), { "load.csv": csvOf(cores), ...files });
}

function timelineOf(scenario, policy) {
  const rows = [];
  replay(scenario, policy, ({ load, served, machines }) =>
    rows.push({ load, served, nodes: machines.map(({ state, cores }) => (state === "on" ? cores : state)) }),
  );
  return rows;
}

describe("the HPA", () => {
  const fresh = () => new Hpa({ target: 0.5, minReplicas: 1, maxReplicas: 100 });
  test.each([
    ["stays within its tolerance", 20, 20, 10.9, 20],
    ["rises past it", 20, 20, 11.5, 23],
    ["at most doubles", 10, 10, 40, 20],
    ["or adds four", 1, 1, 40, 5],
    ["counts Pods that are starting", 20, 10, 10, 20],
  ])("%s", (_, replicas, ready, requests, wanted) =>
    expect(fresh().sync(0, replicas, { ready, requests })).toBe(wanted),
  );

  test("lowers only after five minutes", () => {
    const hpa = fresh();
    hpa.sync(0, 20, { ready: 20, requests: 10 });
    expect([285_000, 300_000].map((now) => hpa.sync(now, 20, { ready: 20, requests: 1 }))).toEqual([20, 2]);
  });
});

describe("a replay", () => {
  test("spreads Pods, and counts the curve's energy, its cost and its CO2", async () => {
    const scenario = await scenarioOf(held(6, 60), { price: 0.5, carbon: 200 });
    expect(timelineOf(scenario, "hpa-only").at(-1).nodes).toEqual(held(expect.closeTo(2), 3));
    const [kWh, cost, co2Kg] = [0.375, 0.1875, 0.075].map((value) => expect.closeTo(value, 6));
    expect(replay(scenario, "hpa-only")).toMatchObject({ kWh, cost, co2Kg, unserved: 0 });
  });

  test("saves nothing on a flat load that needs every node", async () => {
    const scenario = await scenarioOf(held(15, 60));
    expect(replay(scenario, "ebbtide").kWh).toBeCloseTo(replay(scenario, "hpa-only").kWh);
  });

  test("leaves load unserved while a node boots", async () => {
    const rows = timelineOf(await scenarioOf([...held(2, 30), ...held(14, 10)]), "reactive");
    expect(rows[119].nodes.filter((state) => state === "off")).toHaveLength(2);
    const booting = rows.filter(({ nodes }) => nodes.every((one) => one !== 0) && nodes.includes("booting"));
    expect(booting.slice(0, 8).map(({ served }) => served <= 8)).toEqual(held(true, 8));
    expect(rows.at(-1).served).toBe(14);
  });

  test("waits for machines that are slower than the usual time limits", async () => {
    const nodes = [{ ...NODE, bootTime: "20m", stopTime: "20m" }];
    const scenario = await scenarioOf([...held(1, 45), ...held(14, 30)], { nodes, minNodes: 0 });
    const rows = timelineOf(scenario, "reactive");
    expect([rows[179].served, rows.at(-1).served]).toEqual([1, 14]);
  });

  test("fills a node of a fractional size to the brim", async () => {
    const [nodes, services] = [[{ ...NODE, cpu: 64.1 }], [{ ...WEB, pod: { cpu: 64.1 } }]];
    expect(replay(await scenarioOf(held(1, 2), { nodes, services }), "hpa-only").unserved).toBe(0);
  });

  test("saves nothing where nothing is drawn", async () => {
    const scenario = await scenarioOf(held(0, 2), { nodes: [{ ...NODE, watts: [0, 100] }] });
    expect(rowsOf(withSavings([replay(scenario, "hpa-only")]))[1][2]).toBe("0.0%");
  });

  test.each(POLICIES)("under %s sees no future, and repeats itself", async (policy) => {
    const past = Array.from({ length: 50 }, (_, minute) => 6 + 5 * Math.sin(minute / 6));
    const [calm, again, storm] = await Promise.all(
      [1, 1, 20].map(async (then) => timelineOf(await scenarioOf([...past, ...held(then, 10)]), policy)),
    );
    expect(again).toEqual(calm);
    expect(storm.slice(0, 200)).toEqual(calm.slice(0, 200));
    expect(storm.at(-1)).not.toEqual(calm.at(-1));
  });

  test("keeps to the daily limit on starts, which the reactive policy passes", async () => {
    const cores = Array.from({ length: 240 }, (_, minute) => (minute % 60 >= 50 ? 12 : 1));
    const scenario = await scenarioOf(cores, { power: { maxStartsPerDay: 2, minOnTime: "1m" } });
    expect(replay(scenario, "ebbtide").starts.mostInADay).toBe(2);
    expect(replay(scenario, "reactive").starts.mostInADay).toBeGreaterThan(2);
  });
});

describe("jobs", () => {
  const job = { name: "report", cron: "40 0 * * *", duration: "10m", pod: { cpu: 8 } };
  const withJobs = (jobs, more, files) =>
    scenarioOf(
      [],
      { start: at(0), duration: "2h", minNodes: 0, services: [], jobs, power: { minOnTime: "1m" }, ...more },
      files,
    );
  const firstMinute = (rows) => rows.findIndex(({ load }) => load > 0) / 4;

  test("a schedule has its node in time, and an arrival waits for the boot", async () => {
    const scheduled = await withJobs([job]);
    expect(POLICIES.map((policy) => replay(scheduled, policy).waits.maxSeconds)).toEqual([0, 120, 0]);
    expect(timelineOf(scheduled, "ebbtide").at(-1).nodes).toEqual(held("off", 3));
    const files = { "runs.csv": `submitted,duration_s,cores\n${at(40)},600,8` };
    const unannounced = await withJobs(
      [{ name: "ci", arrivals: { file: "runs.csv", from: at(0) } }],
      {},
      files,
    );
    expect(replay(unannounced, "ebbtide").waits).toMatchObject({ runs: 1, maxSeconds: 120 });
  });

  test("those that never find room are counted", async () => {
    const scenario = await withJobs([{ ...job, cron: "*/10 * * * *", duration: "9h" }]);
    const [header, row] = rowsOf(withSavings([replay(scenario, "hpa-only")]));
    expect(row[header.indexOf("never started")]).toBe("9");
  });

  test.each([
    ["1h", 75],
    ["30m", 70],
  ])("with a window of %s, a run starts in minute %i for the lower price", async (window, minute) => {
    const timeOfDay = [
      { from: "00:00", value: 0.4 },
      { from: "01:15", value: 0.1 },
      { from: "01:25", value: 0.4 },
    ];
    const scenario = await withJobs([{ ...job, window }], { price: { timeOfDay } });
    expect(POLICIES.map((policy) => firstMinute(timelineOf(scenario, policy)))).toEqual([40, 42, minute]);
  });
});

test("the optimum is the cheapest set of nodes that keeps to the target", async () => {
  const machine = fc.tuple(fc.integer({ min: 4, max: 32 }), fc.integer({ min: 50, max: 150 }), fc.nat(300));
  await fc.assert(
    fc.asyncProperty(fc.array(machine, { minLength: 2, maxLength: 6 }), fc.nat(100), async (all, percent) => {
      const nodes = all.map(([cpu, idle, more], index) => ({
        ...NODE,
        name: `n${index}`,
        count: 1,
        cpu,
        watts: [idle, idle + more],
      }));
      const coresOf = (some) => some.reduce((sum, { cpu }) => sum + cpu, 0);
      const load = (coresOf(nodes) * 0.699 * percent) / 100;
      const sets = nodes.reduce((found, one) => [...found, ...found.map((set) => [...set, one])], [[]]);
      const draws = sets
        .filter((set) => set.length > 0 && coresOf(set) * 0.7 >= load)
        .map((set) =>
          nodes.reduce((sum, one) => sum + (set.includes(one) ? wattsAt(one, load / coresOf(set)) : 10), 0),
        );
      const { kWh } = optimumOf(await scenarioOf([load, load], { nodes }));
      expect((kWh * 30_000) / Math.min(...draws)).toBeCloseTo(1, 2);
    }),
    { numRuns: 40 },
  );
});

test("the optimum of a large cluster finds its small nodes", async () => {
  const small = { ...NODE, count: 20, cpu: 4, offWatts: 0, watts: [1, 1] };
  const large = { ...small, name: "large", count: 10, cpu: 512, watts: [1000, 1000] };
  const { kWh } = optimumOf(await scenarioOf([27, 27], { nodes: [small, large] }));
  expect(kWh * 30_000).toBeCloseTo(10);
});

describe("a scenario", () => {
  const cores = [1.5, 2.5, 2.5, 4];

  test.each([
    [
      "semicolons and decimal commas",
      csvOf(cores)
        .replaceAll(",", ";")
        .replaceAll(/;(\d)\.5/g, ";$1,5"),
    ],
    ["the newest row first", ["time,cores", ...csvOf(cores).split("\n").slice(1).reverse()].join("\r\n")],
    ["a gap", csvOf([1.5, 2.5, "", 4])],
  ])("reads a load with %s", async (_, text) => {
    const { services } = await scenarioOf(cores, {}, { "load.csv": text });
    expect([...services[0].load]).toEqual(cores.flatMap((value) => held(value, 4)));
  });

  test.each([
    [{ duration: "1h" }, "but the rows go from"],
    [{ duration: "93d" }, "the limit is 92d"],
    [{ warmUp: "4m" }, "includes the warm-up"],
    [{ minNodes: 4 }, "only 3 nodes"],
    [{ nodes: [NODE, NODE] }, '"n-1" is taken'],
    [{ nodes: [{ ...NODE, boottime: "1m" }] }, 'did you mean "bootTime"'],
    [{ services: [{ ...WEB, pod: { cpu: 9 } }] }, "no node is large enough"],
    [{ services: [] }, "list `services` or `jobs`"],
    [{ jobs: [{ name: "j", cron: "* * * * *" }] }, "how long a run takes"],
    [{ price: { query: "price" } }, "save the values as a CSV"],
  ])("refuses %j", (written, words) => expect(scenarioOf(cores, written)).rejects.toThrow(words));

  test.each([
    [2, 2, []],
    [-999, 0, [expect.stringContaining("as if that were 2027-01-04T00:00:00Z")]],
  ])("plays a run of minute %i in minute %i", async (written, played, notes) => {
    const jobs = [{ name: "ci", arrivals: { file: "runs.csv" } }];
    const files = { "runs.csv": `time,duration_s,cores\n${at(written)},0,1` };
    const scenario = await scenarioOf(cores, { jobs, price: 1, carbon: 1 }, files);
    expect(scenario).toMatchObject({ runs: [{ dueAt: Date.parse(at(played)) }], notes });
  });

  test("plays a load from `start`, where it has that time", async () => {
    const { services } = await scenarioOf(cores, { start: at(3), duration: "1m" });
    expect([...services[0].load]).toEqual(held(4, 4));
  });

  test("refuses a load below zero", () =>
    expect(scenarioOf([1, -1])).rejects.toThrow("00:01:00Z is below zero"));

  test("that was written from history reads back the same", async () => {
    const past = {
      start: START,
      stepMs: 60_000,
      steps: 4,
      minNodes: 1,
      nodes: [{ name: "007", cpu: 7.9, memory: 2 ** 34, pods: 110, watts: [100, 200] }],
      services: [
        {
          name: "web_",
          cores: [1.5, 2.5, undefined, 4],
          pod: { cpu: 0.25, memory: 0 },
          hpa: { minReplicas: 2, maxReplicas: 9 },
        },
      ],
      runs: [{ at: START + 90_000, seconds: 30, cpu: 16 }],
      price: [0.1, 0.1, 0.3, 0.3],
      carbon: [],
    };
    const files = filesOf(past, ["two\nlines"]);
    const scenario = await read(files["scenario.yaml"], files);
    expect(scenario).toMatchObject({
      start: START,
      nodes: past.nodes,
      services: [{ pod: past.services[0].pod, hpa: past.services[0].hpa }],
      runs: [{ dueAt: START + 90_000, durationMs: 30_000, cpu: 7.9 }],
    });
    expect([...scenario.services[0].load]).toEqual(cores.flatMap((value) => held(value, 4)));
    expect([scenario.price[7], scenario.price[8]]).toEqual([0.1, 0.3]);
  });
});
