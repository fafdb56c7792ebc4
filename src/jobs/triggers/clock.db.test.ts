import { afterEach, describe, expect, test, vi } from "vitest";
import { newStore } from "../../../test/support/store.ts";
import schedulerPlugin from "../../plugins/scheduler/index.ts";
import { loadConfiguration } from "../../server/configuration.ts";
import { Environments } from "../../server/environments.ts";
import { PluginHost } from "../../server/plugin-host.ts";
import { Catalog } from "../catalog/catalog.ts";
import { setPaused } from "../catalog/lifecycle.ts";
import { Templates } from "../catalog/templates.ts";
import { findJob } from "../catalog/versions.ts";
import { listRuns } from "../run/records.ts";
import { Clock } from "./clock.ts";

afterEach(() => vi.useRealTimers());

const at = (time) => vi.setSystemTime(new Date(typeof time === "string" ? `2027-${time}Z` : time));

async function scheduled(appliedAt, settings) {
  const store = await newStore();
  const environments = new Environments(
    new PluginHost(await loadConfiguration(), { installation: "test", stateDirectory: "unused" }),
  );
  const catalog = new Catalog(
    store,
    environments,
    schedulerPlugin.create(),
    new Templates(store, environments),
  );
  const apply = (more) =>
    catalog.apply(
      [{ file: "job.yaml", content: JSON.stringify({ steps: [{ run: "true" }], ...settings, ...more }) }],
      { name: "test", mayUseOwnMachine: true },
    );
  // A new clock each time: the server may have been restarted before any tick.
  const tick = (time) => (
    at(time), new Clock(store, schedulerPlugin.create(), console).tick(Date.now(), () => {})
  );
  const runs = async () => (await listRuns(store.sql, {}, { limit: 1000 })).items.reverse();
  at(appliedAt);
  await apply();
  return {
    apply,
    tick,
    runs,
    job: () => findJob(store.sql, "job"),
    pause: (time, paused) => (
      at(time), store.write((transaction) => setPaused(transaction, "job", paused, "test"))
    ),
    fired: async () => (await runs()).map(({ run }) => new Date(run.scheduledAt).toISOString().slice(5, 16)),
    tickThrough: async (hours) => {
      for (const end = Date.now() + hours * 3_600_000; Date.now() < end; ) await tick(Date.now() + 300_000);
    },
  };
}

const cron = (expression, more) => ({
  triggers: [{ cron: expression, timezone: "America/New_York", ...more }],
});

describe("when the clocks change", () => {
  test.for([
    ["30 2 * * *", "03-14T04:00", ["03-14T07:00"]],
    ["30 1 * * *", "11-07T03:00", ["11-07T05:30"]],
  ])("%s fires once, with a restart at any time", async ([expression, start, expected]) => {
    const job = await scheduled(start, cron(expression));
    await job.tickThrough(6);
    expect(await job.fired()).toEqual(expected);
  });

  test.for(["03-14T05:00", "11-07T04:00"])(
    "every 15 minutes stays every 15 real minutes: %s",
    async (start) => {
      const job = await scheduled(start, { triggers: [...cron("*/15 * * * *").triggers, { every: "15m" }] });
      await job.tickThrough(4);
      expect((await job.runs()).map(({ run }) => run.scheduledAt - Date.parse(`2027-${start}Z`))).toEqual(
        Array.from({ length: 16 }, (_, index) => (index + 1) * 900_000),
      );
    },
  );
});

test("a monthly job fires once and on time, however the machine's clock jumps", async () => {
  const job = await scheduled("01-01T00:01", { triggers: [{ cron: "0 0 1 * *" }] });
  expect(await job.tick("01-31T23:59:59.999")).toBe(Date.UTC(2027, 1, 1));
  expect(await job.fired()).toEqual([]);
  for (const time of ["02-01T00:00", "01-20T00:00", "02-01T00:00", "02-01T00:01"]) await job.tick(time);
  expect(await job.fired()).toEqual(["02-01T00:00"]);
});

describe.for(["down", "paused"])("after a weekend %s", (state) => {
  async function weekend(trigger, more) {
    const job = await scheduled("01-08T17:30", { triggers: [trigger], ...more });
    if (state === "paused") {
      await job.pause("01-08T17:31", true);
      await job.tick("01-09T12:00");
      await job.pause("01-11T08:30", false);
    }
    await Promise.all([job.tick("01-11T08:30:00.500"), job.tick("01-11T08:30:00.500")]);
    return job;
  }

  test.for([
    ["latest", 1, "01-11T08:00"],
    ["skip", 0, "01-11T09:00"],
    ["all", 63, "01-08T18:00"],
  ])("missed: %s makes up for %i, then carries on", async ([missed, count, first]) => {
    const job = await weekend({ cron: "0 * * * *", missed });
    await job.tick("01-11T09:00:02");
    const fired = await job.fired();
    expect([fired.length, fired[0], fired.at(-1)]).toEqual([count + 1, first, "01-11T09:00"]);
  });

  test("missed: all has a bound, and `overlap: skip` lets only one of them run", async () => {
    const runs = await (await weekend({ every: "1s", missed: "all" }, { overlap: "skip" })).runs();
    expect(runs.map(({ status }) => status)).toEqual(["queued", ...Array(99).fill("skipped")]);
    expect(runs.at(-1).run.scheduledAt).toBe(Date.parse("2027-01-11T08:30Z"));
  });
});

test("a firing that a new version finds overdue is not lost", async () => {
  const job = await scheduled("01-01T00:30", { triggers: [{ every: "1h" }] });
  at("01-01T01:00:01");
  await job.apply({ retries: 1 });
  await job.tick("01-01T01:00:02");
  expect(await job.runs()).toMatchObject([{ version: 2 }]);
});

test("a job ends at its date, after the firings that came before it", async () => {
  const job = await scheduled("01-01T12:00", {
    triggers: [{ cron: "@daily", missed: "all" }],
    end: { at: "2027-01-03" },
  });
  expect(await job.tick("01-09T00:00")).toBeUndefined();
  expect([await job.fired(), (await job.job()).ended]).toEqual([
    ["01-02T00:00", "01-03T00:00"],
    expect.stringContaining("has passed"),
  ]);
});

test("30 February is refused when the job is applied", async () => {
  await expect(scheduled("01-01T00:00", cron("0 0 30 2 *"))).rejects.toThrow(
    /triggers\[0\].cron: .*never comes/,
  );
});
