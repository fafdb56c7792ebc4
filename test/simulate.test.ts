import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { wattsAt } from "../src/contracts/power-curve.ts";
import { ebbtide, folder } from "./support/cli.ts";

const NODE = { name: "n", count: 2, cpu: 8, memory: "32Gi", offWatts: 10, watts: [100, 170, 200] };
const SCENARIO = {
  duration: "1h",
  warmUp: "5m",
  minNodes: 1,
  nodes: [NODE],
  services: [
    { name: "web", load: { file: "load.csv", cpuPerUnit: 2 }, pod: { cpu: 1 }, hpa: { maxReplicas: 16 } },
  ],
};
const FILES = {
  "<b>.yaml": SCENARIO,
  "load.csv": "time,value\n2027-01-04 00:00,1\n2027-01-04 00:20,1\n2027-01-04 00:40,5\n",
};

test.concurrent("the built-in scenario is labelled, and there the forecast beats reacting", async () => {
  const { code, stdout, stderr } = await ebbtide(["simulate", "--json"]);
  const { synthetic, policies } = JSON.parse(stdout);
  const [allOn, reactive, ours, optimum] = policies;
  expect([code, synthetic, stderr]).toEqual([0, true, expect.stringContaining("playing ebbtide")]);
  expect(policies.map(({ policy }) => policy)).toEqual(["hpa-only", "reactive", "ebbtide", "optimum"]);
  for (const key of ["kWh", "cost", "co2Kg"]) expect(ours[key]).toBeLessThan(reactive[key]);
  expect(ours.kWh).toBeGreaterThan(optimum.kWh);
  expect(ours.unserved).toBeLessThan(allOn.unserved);
  expect(ours.waits.maxSeconds).toBe(0);
});

test.concurrent("the timeline adds up to the table, and the report stands alone", async () => {
  const cwd = folder({ ...FILES, "out.csv": "an older one\n" });
  const flags = ["--policy", "reactive", "--timeline", "out.csv", "--report", "out.html"];
  const { stdout } = await ebbtide(["simulate", "<b>.yaml", ...flags], { cwd });
  const [header, ...rows] = parse(readFileSync(join(cwd, "out.csv")));
  expect([header, rows.length, rows[0][0]]).toEqual([
    ["time", "load", "served", "n-1", "n-2"],
    220,
    "2027-01-04T00:05:00Z",
  ]);
  const cells = rows.flatMap((row) => row.slice(3));
  expect(cells.filter((cell) => cell === "boot")).toHaveLength(20);
  const watts = cells.map((cell) => (cell === "off" ? 10 : wattsAt(NODE, cell === "boot" ? 0.5 : cell / 8)));
  const sum = (values) => values.reduce((total, value) => total + Number(value), 0);
  const unserved = 1 - sum(rows.map((row) => row[2])) / sum(rows.map((row) => row[1]));
  const line = /^reactive .*/m.exec(stdout)[0].split(/ +/);
  expect([line[1], line[5]]).toEqual([
    (sum(watts) / 240_000).toPrecision(3),
    `${(unserved * 100).toFixed(3)}%`,
  ]);

  const page = readFileSync(join(cwd, "out.html"), "utf8");
  expect(page).toContain("<h1>&lt;b&gt;: 2 nodes, 55m after a warm-up of 5m</h1>");
  expect(page.match(/<svg/g)).toHaveLength(3);
  expect(page).not.toMatch(/NaN|<script|src=|href=/);
});

test.concurrent.for([
  [["--timeline", "./load.csv"], "load.csv"],
  [["--report", "<b>.yaml"], "<b>.yaml"],
  [["--timeline", "old", "--report", "./old"], "old"],
])("%j overwrites nothing", async ([flags, file]) => {
  const cwd = folder({ ...FILES, old: "kept" });
  const before = readFileSync(join(cwd, file), "utf8");
  const { code, stderr } = await ebbtide(["simulate", "<b>.yaml", ...flags], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringContaining(`would overwrite ${file}`)]);
  expect(readFileSync(join(cwd, file), "utf8")).toBe(before);
});

test.concurrent.for([
  [
    ["simulate", "<b>.yaml", "--timeline", "nowhere/out.csv"],
    FILES,
    "--timeline: cannot write nowhere/out.csv",
  ],
  [["simulate", "s.yaml"], { "s.yaml": SCENARIO }, "load.csv"],
  [["validate", "s.yaml"], { ...FILES, "s.yaml": { ...SCENARIO, duration: "2h" } }, "the scenario needs"],
])("%j is refused", async ([args, files, words]) => {
  const { code, stderr } = await ebbtide(args, { files });
  expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
});
