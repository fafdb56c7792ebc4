import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ebbtide, ROOT, runJob, steps } from "./support/cli.ts";

const linesOf = (text) => text.trimEnd().split("\n");

test.concurrent("the fan-out example sums its shards", async () => {
  const ran = await ebbtide(["run", join(ROOT, "examples/jobs/fan-out.yaml"), "--param", "orders=1002"]);
  expect(ran.code).toBe(0);
  expect(linesOf(ran.stdout).toSorted()).toEqual([
    "[sum (0)] 251 orders",
    "[sum (1)] 251 orders",
    "[sum (2)] 251 orders",
    "[sum (3)] 249 orders",
    expect.stringMatching(/^\[total\] \d{4}-\d\d-\d\d: 49503 cents$/),
  ]);
  expect(ran.stderr).toMatch(/fan-out succeeded after .*\(tasks: 6 succeeded, 1 skipped\)/);
});

test.concurrent("the manual's pipeline runs", async () => {
  const [, job] = /```yaml\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/pipelines.md"), "utf8"));
  const ran = await runJob(job, { args: ["--environment", "local", "--approve", "deploy"] });
  expect(ran.code).toBe(0);
  expect(linesOf(ran.stdout).slice(2)).toEqual(
    ["eu", "us"].map((region) => expect.stringMatching(`^.deploy .${region}.. deploying [0-9.]{10}$`)),
  );
});

test.concurrent("a failure stops its matrix, skips what needs it, and gives the exit code", async () => {
  const script =
    'printf "half "; [ $N = 1 ] || { touch $HOME/up; sleep 600; }; until [ -e $HOME/up ]; do sleep 0.1; done; echo way; exit 7';
  const ran = await runJob({
    tasks: {
      test: {
        matrix: { n: [1, 2, 3], maxParallel: 2, failFast: true },
        env: { N: "${{ matrix.n }}" },
        ...steps(script),
      },
      ship: { needs: "test", ...steps("echo shipped") },
      clean: {
        needs: "ship",
        when: "always",
        env: { WAS: "${{ tasks.test.status }}" },
        ...steps("echo $WAS"),
      },
    },
  });
  expect(ran.code).toBe(7);
  expect(linesOf(ran.stdout)).toEqual(["[test (1)] half way", "[test (2)] half ", "[clean] failed"]);
  expect(ran.stderr).toMatch(/\[test \(3\)\] cancelled: test \(1\) failed[^]*\[ship\] skipped: test failed/);
});

test.concurrent("with no terminal, an approval is given by a flag or not at all; outputs stay data", async () => {
  const value = "a 'b' $(echo c) ${{ run.id }} ü";
  const gated = {
    needs: "build",
    approval: true,
    env: { V: "${{ tasks.build.outputs.v }}" },
    ...steps('echo "$V"'),
  };
  const job = {
    params: { v: {} },
    tasks: {
      build: { outputs: "v", env: { V: "${{ params.v }}" }, ...steps('echo "v=$V" >> "$EBBTIDE_OUTPUT"') },
      staging: gated,
      production: gated,
      leak: { outputs: "v", env: { KEY: { secret: "KEY" } }, ...steps('echo "v=$KEY" >> "$EBBTIDE_OUTPUT"') },
    },
  };
  const args = ["--approve", "staging", "--param", `v=${value}`, "--json"];
  const ran = await runJob(job, { args, env: { KEY: "hunter2-secret" } });
  expect(ran.code).toBe(1);
  expect(ran.stderr).toContain(`[staging] ${value}\n`);
  expect(ran.stdout).not.toContain("hunter2");
  expect(JSON.parse(ran.stdout).tasks).toMatchObject([
    { outputs: { v: value } },
    { status: "succeeded" },
    { status: "failed", reason: expect.stringMatching(/pass --approve production/), attempts: [] },
    { status: "failed", reason: expect.stringMatching(/hold a secret/) },
  ]);
});
