import fc from "fast-check";
import { expect, test } from "vitest";
import { YamlDocument } from "../../formats/yaml-document.ts";
import { readJob } from "../file/job.ts";
import { activitiesOf } from "./activities.ts";
import { beginRun } from "./beginning.ts";
import { advance } from "./machine.ts";
import { Planner } from "./planner.ts";
import { isOpen, originOf } from "./state.ts";
import { runStanding, taskStanding } from "./status.ts";

async function jobOf(tasks, top = {}) {
  const filled = Object.entries(tasks).map(([name, task]) => [name, { steps: [{ run: "x" }], ...task }]);
  const text = JSON.stringify({ environment: "e", ...top, tasks: Object.fromEntries(filled) });
  return await readJob(new YamlDocument(text, "j.yaml"));
}

const begin = (job, id = "r", earlier) =>
  beginRun(job, { id, job: "j", params: {}, scheduledAt: 0, createdAt: 0 }, { earlier });

/** What a driver would report of an activity, where the tasks in `failing` fail or are rejected. */
function eventOf(job, run, { type, task, attempt }, failing) {
  const fails = failing.includes(task.name);
  const ended = (outcome) => ({
    type: "ended",
    attempt: attempt.id,
    result: { outcome },
    usage: {},
    outputs: { from: run.id },
  });
  if (type === "awaitDecision")
    return {
      type: "decided",
      task: task.name,
      decision: { verdict: fails ? "rejected" : "approved", at: 0, by: "ada" },
    };
  if (type === "place") return { type: "placed", attempt: attempt.id, environment: "e", ref: 1 };
  if (type === "awaitStart") return { type: "running", attempt: attempt.id };
  if (type === "follow") return ended({ type: "exited", exitCode: fails ? 3 : 0 });
  if (type === "stop") return ended({ type: "stopped" });
  if (type === "remove") return { type: "removed", attempt: attempt.id };
  const reason = new Planner(job).skipReason(run, task);
  const asks = task.approval && !task.approval.decision;
  return { type: reason ? "skip" : asks ? "ask" : "due", task: task.name, reason };
}

function play(job, start, { failing = [], picks = [], cancelAt, check = () => {} } = {}) {
  for (let [run, turn] = [start, 0]; ; turn++) {
    const activities = run.tasks.flatMap((task) => activitiesOf(run, task));
    if (activities.length === 0) return run;
    const activity = activities[(picks[turn % picks.length] ?? 0) % activities.length];
    const event =
      turn === cancelAt ? { type: "cancel", reason: "asked" } : eventOf(job, run, activity, failing);
    // Through JSON, as if each step were taken by a server that had just started.
    const next = JSON.parse(JSON.stringify(advance(run, event, turn)));
    check(run, next);
    run = next;
  }
}

const statusesOf = (run) =>
  run.tasks.map((task) => (task.kept ? "kept" : taskStanding(run, task).status)).join(" ");
const CHAIN = {
  build: {},
  test: { needs: "build" },
  alert: { needs: "test", when: "failure" },
  clean: { needs: "test", when: "always" },
  ship: { needs: "clean" },
};
const shards = (matrix) => ({ a: { matrix: { n: [1, 2, 3], ...matrix } }, b: { needs: "a" } });

test.for([
  [CHAIN, [], "succeeded succeeded skipped succeeded succeeded", "succeeded"],
  [CHAIN, ["build"], "failed skipped succeeded succeeded skipped", "failed"],
  [
    { ...CHAIN, test: { needs: "build", if: "false" } },
    [],
    "succeeded skipped skipped succeeded succeeded",
    "succeeded",
  ],
  [{ a: { if: "false" }, b: { needs: "a" } }, [], "skipped skipped", "skipped"],
  [
    { a: {}, b: { needs: "a", when: "always", if: "tasks.a.status == 'failed'" } },
    ["a"],
    "failed succeeded",
    "failed",
  ],
  [
    { a: { outputs: "from" }, b: { needs: "a", if: "tasks.a.outputs.from != 'r'" } },
    [],
    "succeeded skipped",
    "succeeded",
  ],
  [shards({}), ["a (2)"], "succeeded failed succeeded skipped", "failed"],
  [shards({ failFast: true }), ["a (2)"], "succeeded failed cancelled skipped", "failed"],
  [
    { a: { matrix: { n: [1, 2] }, if: "matrix.n == 2" }, b: { needs: "a" } },
    [],
    "skipped succeeded succeeded",
    "succeeded",
  ],
  [{ a: { approval: true, steps: undefined }, b: { needs: "a" } }, ["a"], "failed skipped", "failed"],
])("graph %# ends as it should", async ([tasks, failing, statuses, status]) => {
  const job = await jobOf(tasks);
  const run = play(job, begin(job), { failing });
  expect([statusesOf(run), runStanding(run).status]).toEqual([statuses, status]);
});

test("an `if` at the top skips all tasks at once, also those with one of their own", async () => {
  const run = begin(await jobOf({ a: { if: "true" }, b: { needs: "a", when: "always" } }, { if: "false" }));
  expect([statusesOf(run), runStanding(run).exitCode]).toEqual(["skipped skipped", 0]);
});

test("a rerun keeps what succeeded, but not what came after a failure, and so does a rerun of that", async () => {
  const job = await jobOf({ ...CHAIN, test: { needs: "build", matrix: { n: [1, 2] } } });
  const first = play(job, begin(job), { failing: ["test (2)"] });
  const second = play(job, begin(job, "s", first), { failing: ["ship"] });
  const third = play(job, begin(job, "t", second));
  expect(statusesOf(second)).toBe("kept kept succeeded skipped succeeded failed");
  expect(statusesOf(third)).toBe("kept kept kept skipped kept succeeded");
  expect(third.tasks.slice(1, 3).map(({ kept }) => kept)).toEqual([
    { run: "r", attempt: "r-2-1", outputs: { from: "r" } },
    { run: "s", attempt: "s-3-1", outputs: { from: "s" } },
  ]);
});

test("in any graph and any order, every task ends, none before its needs or its approval, and an end is final", async () => {
  const task = fc.record({
    needs: fc.array(fc.nat(), { maxLength: 2 }),
    when: fc.constantFrom("success", "success", "failure", "always"),
    if: fc.constantFrom(undefined, undefined, undefined, "false"),
    retries: fc.nat(1),
    approval: fc.constantFrom(undefined, undefined, true),
    matrix: fc.option(
      fc.record({
        n: fc.constant([1, 2, 3]),
        maxParallel: fc.integer({ min: 1, max: 3 }),
        failFast: fc.boolean(),
      }),
      { nil: undefined, freq: 2 },
    ),
  });
  const check = (before, run) => {
    for (const [index, each] of run.tasks.entries()) {
      const was = before.tasks[index];
      if (!isOpen(was)) expect(taskStanding(run, each)).toEqual(taskStanding(before, was));
      if (each.attempts.length === was.attempts.length) continue;
      const open = run.tasks.filter(isOpen);
      expect(open.filter((other) => each.needs.includes(originOf(other)))).toEqual([]);
      expect([run.cancelled, each.approval?.decision.verdict ?? "approved"]).toEqual([undefined, "approved"]);
      const busy = open.filter((other) => originOf(other) === originOf(each) && other.attempts.length > 0);
      expect(busy.length).toBeLessThanOrEqual(each.matrix?.maxParallel ?? 1);
    }
  };
  const property = fc.asyncProperty(
    fc.array(task, { minLength: 2, maxLength: 5 }),
    fc.array(fc.nat(), { maxLength: 3 }),
    fc.array(fc.nat(), { minLength: 5 }),
    fc.nat(150),
    async (drawn, fails, picks, cancelAt) => {
      const tasks = drawn.map((each, index) => {
        const needs = index === 0 ? [] : each.needs.map((need) => `t${need % index}`);
        return [`t${index}`, { ...each, needs, when: needs.length > 0 ? each.when : undefined }];
      });
      const job = await jobOf(Object.fromEntries(tasks));
      const start = begin(job);
      const failing = fails.map((index) => start.tasks[index % start.tasks.length].name);
      const run = play(job, start, { failing, picks, cancelAt, check });
      expect(run.tasks.filter(isOpen)).toEqual([]);
      const orders = run.tasks.flatMap(({ attempts }) => attempts.map(({ order }) => order));
      expect(orders.toSorted((a, b) => a - b)).toEqual([...orders.keys()]);
      const again = play(job, begin(job, "s", run), { picks, check });
      expect(["succeeded", "skipped"]).toContain(runStanding(again).status);
    },
  );
  await fc.assert(property, { numRuns: 60 });
});
