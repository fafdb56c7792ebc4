import assert from "node:assert/strict";
import type { Schedule, Scheduler } from "../../contracts/scheduler.ts";
import { type ConformanceCase, casesOf } from "./case.ts";

export interface SchedulerSubject {
  open(): Scheduler | Promise<Scheduler>;
}

function cron(expression: string, timezone = "UTC"): Schedule {
  return { type: "cron", expression, timezone };
}

/** Also asks from every minute up to each firing, as a server would that was restarted just then. */
async function expectFirings(
  scheduler: Scheduler,
  schedule: Schedule,
  after: string,
  expected: string[],
): Promise<void> {
  const show = (times: number[]): string[] => times.map((time) => new Date(time).toISOString());
  const times = expected.map(Date.parse);
  assert.equal(await scheduler.check(schedule), undefined);
  assert.deepEqual(show(await scheduler.next(schedule, Date.parse(after), times.length)), show(times));
  for (const [index, time] of times.entries()) {
    const previous = times[index - 1] ?? Date.parse(after);
    for (let minute = 0; minute < 120; minute++) {
      for (const from of [previous + minute * 60_000, time - 1 - minute * 60_000].filter(
        (at) => at >= previous && at < time,
      ))
        assert.deepEqual(
          show(await scheduler.next(schedule, from, 1)),
          show([time]),
          `after ${show([from]).join()}`,
        );
    }
  }
}

function quarters(first: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) =>
    new Date(Date.parse(first) + index * 900_000).toISOString(),
  );
}

export function schedulerCases(subject: SchedulerSubject): ConformanceCase[] {
  return casesOf(() => subject.open(), {
    "reads cron in its time zone, strictly after the given time": (scheduler) =>
      expectFirings(scheduler, cron("0 9 * * MON-FRI", "Asia/Kolkata"), "2027-01-07T03:30Z", [
        "2027-01-08T03:30Z",
        "2027-01-11T03:30Z",
      ]),
    "fires a time that the clocks jump over once, at the next valid time": (scheduler) =>
      expectFirings(scheduler, cron("30 2 * * *", "America/New_York"), "2027-03-13T00:00Z", [
        "2027-03-13T07:30Z",
        "2027-03-14T07:00Z",
        "2027-03-15T06:30Z",
      ]),
    "fires a time that the clocks repeat once": (scheduler) =>
      expectFirings(scheduler, cron("30 1 * * *", "America/New_York"), "2027-11-06T12:00Z", [
        "2027-11-07T05:30Z",
        "2027-11-08T06:30Z",
      ]),
    "fires every 15 real minutes over both nights": async (scheduler) => {
      for (const schedule of [
        cron("*/15 * * * *", "America/New_York"),
        { type: "every", intervalMs: 900_000 } as const,
      ]) {
        await expectFirings(scheduler, schedule, "2027-03-14T05:00Z", quarters("2027-03-14T05:15Z", 16));
        await expectFirings(scheduler, schedule, "2027-11-07T04:00Z", quarters("2027-11-07T04:15Z", 16));
      }
    },
    "passes over months and years that lack the day": async (scheduler) => {
      await expectFirings(scheduler, cron("0 0 31 * *"), "2027-01-31T00:00Z", [
        "2027-03-31T00:00Z",
        "2027-05-31T00:00Z",
      ]);
      await expectFirings(scheduler, cron("0 0 29 2 *"), "2027-01-01T00:00Z", [
        "2028-02-29T00:00Z",
        "2032-02-29T00:00Z",
      ]);
    },
    "counts an interval from the epoch": async (scheduler) => {
      assert.deepEqual(await scheduler.next({ type: "every", intervalMs: 7000 }, 7000, 2), [14_000, 21_000]);
    },
    "fires a single time once": async (scheduler) => {
      assert.deepEqual(await scheduler.next({ type: "at", time: 5000 }, 4999, 3), [5000]);
      assert.deepEqual(await scheduler.next({ type: "at", time: 5000 }, 5000, 3), []);
    },
    "says why a schedule is invalid or never fires": async (scheduler) => {
      for (const schedule of [
        cron("0 0 30 2 *"),
        cron("61 * * * *"),
        cron("nightly"),
        cron("0 0 * * *", "Mars/Olympus"),
      ])
        assert.match((await scheduler.check(schedule)) ?? "", /\w/, JSON.stringify(schedule));
    },
  });
}
