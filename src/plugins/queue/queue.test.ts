import { expect, test, vi } from "vitest";
import { queueCases } from "../conformance/queue.ts";
import { FairQueue } from "./fair-queue.ts";

test.for(queueCases({ open: () => new FairQueue(60_000) }))("conformance: $name", ({ run }) => run());

const item = (id, sequence, more) => ({
  id,
  job: id[0],
  priority: 0,
  queuedAt: Date.now(),
  sequence,
  ...more,
});
const order = async (queue) => (await queue.peek({ limit: 9, exceptJobs: new Set() })).map(({ id }) => id);

test("jobs take turns, and the one that had the last goes behind", async () => {
  const queue = new FairQueue(60_000);
  await queue.add(["a1", "a2", "a3", "b1", "b2", "c1"].map(item));
  expect(await order(queue)).toEqual(["a1", "b1", "c1", "a2", "b2", "a3"]);
  await queue.remove("a1", "started");
  expect(await order(queue)).toEqual(["b1", "c1", "a2", "b2", "a3"]);
});

test("waiting wins one turn, not one for each item of a backlog", async ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const queue = new FairQueue(60_000);
  await queue.add([item("a1", 1), item("a2", 2)]);
  vi.advanceTimersByTime(4 * 60_000);
  await queue.add([item("b1", 3, { priority: 3 })]);
  expect(await order(queue)).toEqual(["a1", "b1", "a2"]);
  await queue.remove("a1", "started");
  expect(await order(queue)).toEqual(["b1", "a2"]);
});
