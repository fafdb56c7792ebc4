import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ebbtide, ROOT, steps } from "./support/cli.ts";

const examples = readdirSync(join(ROOT, "examples"))
  .filter((name) => name.endsWith(".yaml"))
  .map((name) => join(ROOT, "examples", name));

describe.concurrent("ebbtide validate", () => {
  test("passes the examples", async () => {
    expect(await ebbtide(["validate", ...examples])).toMatchObject({ code: 0, stderr: "" });
  });

  test("reports every file, and every mistake with its line and column", async () => {
    const files = {
      "good.yaml": steps("true"),
      "bad.yaml": "retrys: 1\nsteps:\n  - run: x\n    when: never\n",
    };
    const { code, stdout } = await ebbtide(["validate", "bad.yaml", "good.yaml", "--json"], { files });
    expect(code).toBe(2);
    expect(JSON.parse(stdout).files).toMatchObject([
      {
        valid: false,
        errors: [
          { file: "bad.yaml", line: 1, column: 1, field: "retrys" },
          { line: 4, column: 11, field: "steps[0].when" },
        ],
      },
      { file: "good.yaml", valid: true },
    ]);
  });

  test("takes a file with only `services` for a configuration", async () => {
    const files = { "energy.yaml": { services: {} } };
    expect(await ebbtide(["validate", "energy.yaml"], { files })).toMatchObject({ code: 0 });
  });

  test("holds a job to its environment's policy, with no cluster and none of its secrets", async () => {
    const files = {
      "ebbtide.yaml": {
        environments: {
          prod: { type: "kubernetes", server: "https://127.0.0.1:1", token: { secret: "ABSENT" } },
        },
      },
      "job.yaml":
        "environment: prod\nimage: a\nplatform:\n  kubernetes:\n    privileged: true\nsteps: [{run: x}]",
    };
    const ran = await ebbtide(["validate", "ebbtide.yaml", "job.yaml"], { files });
    expect(ran).toMatchObject({
      code: 2,
      stdout: "ebbtide.yaml: ok\n",
      stderr: expect.stringMatching(/^job.yaml:5:17: .*set allow.privileged: true/),
    });
  });

  test.for([
    [{ platform: { kubernetes: { nodeSelecter: {} } }, ...steps("x") }, /did you mean "nodeSelector"/],
    [{ platform: { kubernets: {} }, ...steps("x") }, /did you mean "kubernetes"/],
    [
      { environments: { prod: { type: "kubernetes", namspace: "a" } } },
      /4:5: environments.prod.namspace: .*did you mean "namespace"/,
    ],
    [{ environments: { prod: { type: "kubernets" } } }, /3:11: .*did you mean "kubernetes"/],
    [{ environments: { prod: { type: "kubernetes", token: "a" } } }, /this needs `server`/],
    [{ defaultEnvironment: "prod" }, /no environment "prod"/],
  ])("refuses %j", async ([content, message]) => {
    expect(await ebbtide(["validate", "f.yaml"], { files: { "f.yaml": content } })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  });
});

describe("the JSON Schema", () => {
  const stored = readFileSync(join(ROOT, "schema/job.schema.json"), "utf8");
  const accepts = new Ajv({ strict: false }).compile(JSON.parse(stored));

  test("is up to date (`npm run schema` writes it)", async () => {
    expect((await ebbtide(["schema"])).stdout).toBe(stored);
  });

  test("accepts sound jobs, and flags a misspelt key", () => {
    const rich = {
      "x-base": 1,
      env: { A: 1, B: { secret: "S" } },
      params: { a: { type: "number" } },
      retries: 2,
      environment: ["a"],
      command: ["a"],
    };
    for (const job of [rich, ...examples.map((file) => parse(readFileSync(file, "utf8")))])
      expect(accepts(job) || accepts.errors).toBe(true);
    const platforms = [{ kubernetes: { nodeSelecter: {} } }, { docker: { pul: "always" } }];
    for (const wrong of [{ retrys: 1 }, steps("both"), ...platforms.map((platform) => ({ platform }))])
      expect(accepts({ ...rich, ...wrong })).toBe(false);
  });
});

test("a file with another system's `jobs` is taken for a job, and pointed to `tasks`", async () => {
  const files = { "ci.yaml": { jobs: { build: steps("make") } } };
  const { stderr } = await ebbtide(["validate", "ci.yaml"], { files });
  expect(stderr).toMatch(/jobs: unknown key; write `tasks`/);
});

test("a configuration may be larger than a job file", async () => {
  const filler = (megabytes) => `# ${"x".repeat(megabytes * 2 ** 20)}\n`;
  const aliases = `x-row: &row [${"1,".repeat(400)}]\nx-rows: [${"*row,".repeat(400)}]\n`;
  const job = "steps: [{run: date}]";
  const files = {
    "ebbtide.yaml": `${filler(2)}${aliases}environments: {}`,
    "huge.yaml": `${filler(4)}environments: {}`,
    "long.yaml": filler(2) + job,
    "wide.yaml": aliases + job,
    "wide-scenario.yaml": `${aliases}duration: 1d`,
    "long-scenario.yaml": `${filler(2)}duration: 1d`,
    "long.json": JSON.stringify({ "x-filler": filler(2), steps: [{ run: "date" }] }),
    "configuration.json": JSON.stringify({ "x-filler": filler(2), environments: {} }),
    // It is checked against the configuration, which is read as the server reads it.
    "job.yaml": job,
  };
  const { stdout } = await ebbtide(["validate", "--json", ...Object.keys(files)], { files });
  expect(JSON.parse(stdout).files.map(({ errors }) => errors[0]?.message)).toEqual([
    undefined,
    "the file is larger than the limit of 4 MiB",
    "the file is larger than the limit of 1 MiB",
    expect.stringContaining("past the limit of 100000 values"),
    expect.stringContaining("past the limit of 100000 values"),
    "the file is larger than the limit of 1 MiB",
    "the file is larger than the limit of 1 MiB",
    undefined,
    undefined,
  ]);
});
