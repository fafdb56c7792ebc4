import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { describe, expect, it } from "vitest";
import { examplesFrom } from "../src/energy/model/from-table.ts";
import { parseTable } from "../src/formats/csv/table.ts";
import { ebbtide, ROOT } from "./support/cli.ts";
import { synthetic } from "./support/examples.ts";

const ROWS = Array.from({ length: 200 }, (_, row) => {
  const [cpu, memory] = [(row * 37) % 101, (row * 11) % 17];
  return { time: new Date(Date.UTC(2026, 2, 1, row)).toISOString(), cpu, memory, watts: 900.5 + 2 * cpu };
});
const lines = (rows, line) => rows.map(line).join("\n");
const CLEAN = `time,cpu,memory,watts\n${lines(ROWS, (row) => Object.values(row).join(","))}\n`;
const model = (args, files = {}) =>
  ebbtide(["model", "train.csv", "--target", "watts", ...args], { files: { "train.csv": CLEAN, ...files } });

describe.concurrent("ebbtide model", () => {
  it("predicts each row, also with gaps, and says which were outside", async () => {
    const files = { "new.csv": "Memory,CPU\n3,50\n,20\n,\n3,200\n,\n" };
    const { code, stdout, stderr } = await model(
      ["--features", "cpu, memory", "--predict", "new.csv"],
      files,
    );
    const [header, ...values] = stdout.trimEnd().split("\n");
    expect([code, header]).toEqual([0, "prediction"]);
    expect(values.map(Number)).toEqual(
      [1000.5, 940.5, 1000, 1300.5].map((value) => expect.closeTo(value, -0.5)),
    );
    expect(stderr).toMatch(/1 of 4 rows were outside what was learned.*\n {2}cpu: 1 not within 0 to 100\n$/);
    expect(stderr).toMatch("new.csv:6: left out the empty row");
  });

  it("reports the same for a spreadsheet's file, newest first, as for a clean one", async () => {
    const saved = lines(ROWS.toReversed(), ({ time, cpu, memory, watts }) => {
      const power = watts < 1000 ? `${watts} W` : `${watts / 1000} kW`;
      return `${time.slice(0, 16).replace(/(....)-(..)-(..)T/, "$3/$2/$1 ")};${cpu}%;${memory};${power.replace(".", ",")}`;
    });
    const files = {
      "train.csv": `\ufeffRack 4;;;\nTime;CPU, all cores;Memory;Watts\n${saved}\nTotal;;;200 kW\n`,
    };
    const flags = ["--json", "--quantile", "0.9", "--rising", "memory", "--features"];
    const [clean, messy, ambiguous] = await Promise.all([
      model([...flags, "cpu,memory"]),
      model([...flags, "cpu, all cores,memory", "--date-order", "dmy"], files),
      model([...flags, "memory"], {
        "train.csv": files["train.csv"]
          .replace("01/03/2026 00", "01/04/2026 00")
          .replace("02/03/2026 00", "02/01/2026 00"),
      }),
    ]);
    const report = JSON.parse(clean.stdout);
    expect(report).toMatchObject({ rows: 200, blockRows: 20, quantile: 0.9 });
    expect(JSON.parse(messy.stdout)).toEqual({
      ...report,
      target: "Watts",
      features: ["CPU, all cores", "Memory"],
    });
    expect(ambiguous).toMatchObject({ code: 2, stderr: expect.stringContaining("set --date-order dmy") });
  });

  it("shows held-out error beside a regression's", async () => {
    const stepped = lines(ROWS, ({ cpu }) => `${cpu},${cpu < 50 ? 100 : 200}`);
    const { stdout } = await model(["--features", "cpu"], { "train.csv": `cpu,watts\n${stepped}` });
    for (const label of ["held-out blocks of 20 rows", "held-out last 30%", "training rows"]) {
      const [, trees, regression] = new RegExp(`${label} +(\\S+) +(\\S+)`).exec(stdout).map(Number);
      expect(trees).toBeLessThan(5);
      expect(regression).toBeGreaterThan(15);
    }
  });

  it.each([
    [["--features", "cpu,memroy"], 'train.csv:1: there is no column "memroy"; did you mean "memory"?'],
    [["--features", "cpu,Watts"], '"watts" is the target'],
    [["--features", "cpu", "--rising", "memory"], '"memory" is not a feature'],
    [["--features", "cpu", "--quantile", "95"], "--quantile: write a share between 0 and 1"],
  ])("refuses %j", async (args, message) => {
    expect(await model(args)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});

describe("the rows to learn from", () => {
  const from = (text, features = ["cpu"]) =>
    examplesFrom(parseTable(text, "t.csv"), { target: "watts", features, rising: [] });
  const table = (line, rows = ROWS) => `time,cpu,watts\n${lines(rows, line)}`;

  it("come in order of time, where dates that are ambiguous agree on it", () => {
    const spellings = [(row) => `01/02/2026 10:${row + 10}`, (row) => row * 15];
    for (const spell of spellings) {
      const rows = [...Array(30).keys()];
      const { examples, notes } = from(table((row) => `${spell(row)},${row},${row}`, rows.toReversed()));
      expect([[...examples.target], notes]).toEqual([rows, []]);
    }
  });

  it("are noted where they are left out or constant", () => {
    expect(from(table(({ time, watts }, row) => `${time},4,${row < 3 ? "" : watts}`)).notes).toEqual([
      "t.csv: left out 3 of 200 rows, which lack the target or every feature",
      't.csv: "cpu" is 4 in every row, so nothing can be learned about it',
    ]);
  });

  it("are refused where they are too few or too many, or a column is empty", () => {
    expect(() => from(table(({ time }) => `${time},1,2`, ROWS.slice(0, 19)))).toThrow("needs 20 rows");
    expect(() => from(table(({ time }) => `${time},1,`))).toThrow('the target "watts" is empty');
    expect(() => from(table(({ time }) => `${time},,1`))).toThrow('"cpu" is empty');
    expect(() => from(CLEAN, Array(51).fill("cpu"))).toThrow("limit of 50");
  });
});

it("ships the thread that trains", async () => {
  const workerData = [synthetic({ width: 1, target: ([x]) => 2 * x }, 100, 1)];
  const [verdict] = await once(new Worker(join(ROOT, "dist/model-worker.js"), { workerData }), "message");
  expect(verdict).toMatchObject({ rows: 100, heldOutError: expect.closeTo(0, 2), model: { format: 1 } });
});
