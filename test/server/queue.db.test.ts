import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { eventually, steps } from "../support/cli.ts";
import { FAKE, gate, startServer } from "../support/server.ts";

const server = await startServer({
  config: {
    environments: {
      one: { type: "local" },
      small: { type: "local" },
      far: { type: FAKE, downWhile: "cut" },
      near: { type: FAKE },
    },
    concurrency: { groups: { pair: 2 }, environments: { one: 1, small: 1, local: 100 } },
  },
  files: { cut: "" },
});
afterAll(() => server.stop());

async function startRuns(job, ...params) {
  const ids = [];
  for (const values of params) ids.push(await server.startRun(job, values));
  return ids;
}

describe.concurrent("overlap", () => {
  test("queue holds a run behind the one before, by key, and says so", async () => {
    const { job, open } = gate();
    await server.put("keyed", { params: { key: {} }, overlapKey: "${{ params.key }}", ...job });
    const [first, second, ...rest] = await startRuns("keyed", ...Array(30).fill({ key: "a" }), { key: "b" });
    await server.reaches(rest.pop(), "running");
    await server.reaches(second, "queued", `waiting for run ${first} to end`);
    for (const id of rest)
      expect(await server.ok(`POST runs/${id}/cancel`)).toMatchObject({
        status: "cancelled",
        reason: "cancelled by admin",
      });
    open();
    const { startedAt } = await server.reaches(second, "succeeded");
    expect(startedAt >= (await server.reaches(first, "succeeded")).endedAt).toBe(true);
  });

  test("skip lets exactly one of a burst run", async () => {
    await server.put("skipping", { overlap: "skip", ...gate().job });
    await Promise.all([1, 2, 3, 4, 5].map(() => server.startRun("skipping")));
    const [first, ...rest] = await server.runs("skipping");
    expect(rest).toMatchObject(Array(4).fill({ status: "skipped", reason: `run ${first.id} had not ended` }));
  });

  test("replace stops the earlier run before the new one begins", async () => {
    const { wait, mark, marks } = gate();
    await server.put("replacing", {
      overlap: "replace",
      ...steps(`${mark("begin")}; echo up; ${wait}`, { when: "always", run: `sleep 0.5; ${mark("end")}` }),
    });
    const first = await server.startRun("replacing");
    await server.logs(first, "up");
    const second = await server.startRun("replacing");
    await server.logs(second, "up");
    await server.reaches(first, "cancelled", `replaced by run ${second}`);
    expect(marks()).toEqual(["begin", "end", "begin"]);
  });
});

describe.concurrent("limits", () => {
  test.for([
    ["of a job", { limit: 2 }, ["a", "a", "a"], "the job is at its limit of 2"],
    ["of a group", { group: "pair" }, ["b", "c", "d"], "the group pair is at its limit of 2"],
    [
      "of a group that is not configured",
      { group: "lock" },
      ["e", "f"],
      "the group lock is at its limit of 1",
    ],
  ])("%s", async ([, concurrency, jobs, reason]) => {
    const { job, open } = gate();
    const ids = [];
    for (const name of jobs) {
      await server.put(name, { overlap: "allow", concurrency, ...job });
      ids.push(await server.startRun(name));
    }
    for (const id of ids.slice(0, -1)) await server.reaches(id, "running");
    expect((await server.reaches(ids.at(-1), "queued")).reason).toContain(reason);
    open();
    await server.reaches(ids.at(-1), "succeeded");
  });

  test("in a full environment, priority goes first and jobs then take turns", async () => {
    const { job, open, mark, marks } = gate();
    await server.put("blocker", { environment: "one", ...job });
    await server.reaches(await server.startRun("blocker"), "running");
    for (const [name, priority] of [
      ["many", 0],
      ["few", 0],
      ["urgent", 5],
    ])
      await server.put(name, { environment: "one", overlap: "allow", priority, ...steps(mark(name)) });
    for (const name of ["many", "many", "many", "few", "urgent"]) await server.startRun(name);
    await server.reaches(
      await server.startRun("few", {}, { priority: -5 }),
      "queued",
      "the environment one is at its limit of 1",
    );
    open();
    await eventually(() => expect(marks()).toEqual(["urgent", "many", "few", "many", "many", "few"]));
  });

  test("a list of environments spills over where the first is full", async () => {
    await server.put("spilling", { environment: ["small", "local"], overlap: "allow", ...gate().job });
    const runs = await Promise.all(
      (await startRuns("spilling", {}, {})).map((id) => server.reaches(id, "running")),
    );
    expect(runs.map(({ tasks }) => tasks[0].attempts[0].environment)).toEqual(["small", "local"]);
  });

  test("an unreachable environment holds up no other, and its runs wait for it", async () => {
    const concurrency = { group: "shared" };
    await server.put("either", { environment: ["far", "near"], concurrency, ...steps("true") });
    await server.put("stranded", { environment: "far", concurrency, ...steps("true") });
    expect((await server.finish("either")).tasks[0].attempts).toMatchObject([{ environment: "near" }]);
    const stranded = await server.startRun("stranded");
    await server.finish("either");
    await server.reaches(stranded, "queued", "far is unreachable: no route");
    expect(await server.ok("GET /metrics")).toContain('ebbtide_environment_reachable{environment="far"} 0');
    rmSync(join(server.cwd, "cut"));
    await server.reaches(stranded, "succeeded");
  });
});
