import { expect, test } from "vitest";
import { demandOfJobs } from "./job-demand.ts";
import { timetableOf } from "./timetable.ts";

const MINUTE = 60_000;
const run = (job, at, minutes, { cpu = 2, nodeSelector, ...more } = {}) => ({
  job,
  at: at * MINUTE,
  tasks: [
    { name: "main", afterMs: 0, durationMs: minutes * MINUTE, pod: { requests: { cpu }, nodeSelector } },
  ],
  ...more,
});
const show = (demand) =>
  demand.map(({ name, count, from, until }) => `${count} ${name} ${from / MINUTE}-${until / MINUTE}`);
/** Those under way have their Pods. */
const demandFor = (runs) => {
  const stays = timetableOf(runs, 0);
  const [coming, present] = [stays.filter(({ run: id }) => !id), stays.filter(({ run: id }) => id)];
  return show(demandOfJobs(coming, present));
};
const running = { id: "r", isUnderWay: true };

test.for([
  [undefined, ["1 job/a 0-7", "1 job/a 5-12", "1 job/a 10-17"]],
  ["queue", ["1 job/a 0-7", "1 job/a 7-14", "1 job/a 14-21"]],
  ["skip", ["1 job/a 0-7", "1 job/a 10-17"]],
  ["replace", ["1 job/a 0-5", "1 job/a 5-10", "1 job/a 10-17"]],
])("runs that outlast their interval, with overlap %s", ([rule, expected]) => {
  const more = { overlap: rule && { key: "a", rule }, limits: [{ key: "group", most: rule ? 1 : 9 }] };
  expect(demandFor([0, 5, 10].map((at) => run("a", at, 7, more)))).toEqual(expected);
});

test("jobs that share a limit come in waves, up to the horizon", () => {
  const limits = [{ key: "environment", most: 4 }];
  const runs = Array.from({ length: 99 }, (_, index) => run(`j${index}`, 10, 60, { limits }));
  expect(demandFor(runs)).toEqual(["4 job/j0 and 3 more 10-70", "4 job/j4 and 3 more 70-130"]);
});

test("one job's backlog holds up no other", () => {
  const limits = [{ key: "environment", most: 2 }];
  const backlog = Array.from({ length: 9 }, () =>
    run("a", 0, 5, { limits, overlap: { key: "a", rule: "queue" } }),
  );
  expect(demandFor([...backlog, run("b", 1, 1, { limits })])).toContain("1 job/b 1-2");
});

test.for([
  ["after it", [run("b", 3, 1), run("b", 4, 1)], []],
  ["while it runs", [run("b", 2, 5)], ["1 job/b 2-7"]],
  ["after it, and is larger", [run("b", 3, 1, { cpu: 3 })], ["1 job/b 3-4"]],
  ["after it, on other nodes", [run("b", 3, 1, { nodeSelector: { pool: "x" } })], ["1 job/b 3-4"]],
  ["after it, three of half the size", [1, 2, 3].map(() => run("b", 3, 1, { cpu: 1 })), ["1 job/b 3-4"]],
  ["after it, beside another", [run("b", 3, 5), run("c", 4, 1)], ["1 job/c 4-5"]],
])("a Pod exists, and what comes %s", ([, runs, expected]) => {
  expect(demandFor([run("a", 0, 3, running), ...runs])).toEqual(expected);
});
