import { afterEach, expect, test, vi } from "vitest";
import { newStore } from "../../../test/support/store.ts";
import schedulerPlugin from "../../plugins/scheduler/index.ts";
import { loadConfiguration } from "../../server/configuration.ts";
import { Environments } from "../../server/environments.ts";
import { PluginHost } from "../../server/plugin-host.ts";
import { Catalog } from "../catalog/catalog.ts";
import { setPaused } from "../catalog/lifecycle.ts";
import { Templates } from "../catalog/templates.ts";
import { findJob } from "../catalog/versions.ts";
import { admit } from "../queue/admission.ts";
import { Clock } from "../triggers/clock.ts";
import { listNotifications } from "./outbox.ts";
import { announceProgress, announceResults, forgetRemovedRuns, listRunsWithNews } from "./watch.ts";

afterEach(() => vi.useRealTimers());

const at = (time) => vi.setSystemTime(new Date(`2027-01-01T${time}Z`));

async function watched(settings) {
  const store = await newStore();
  const environments = new Environments(
    new PluginHost(await loadConfiguration(), { installation: "test", stateDirectory: "unused" }),
  );
  const scheduler = schedulerPlugin.create();
  const catalog = new Catalog(store, environments, scheduler, new Templates(store, environments), {
    ops: { type: "slack" },
    hub: { type: "github" },
  });
  at("00:30");
  const content = JSON.stringify({ steps: [{ run: "true" }], notify: "ops", ...settings });
  await catalog.apply([{ file: "job.yaml", content }], { name: "test", mayUseOwnMachine: true });
  const version = await findJob(store.sql, "job");
  return {
    store,
    start: async (more) => {
      const request = { version, params: {}, scheduledAt: Date.now(), cause: { type: "manual" }, ...more };
      return (await store.write((transaction) => admit(transaction, [request])))[0].id;
    },
    end: (id, status) =>
      store.write(async (transaction) => {
        await transaction
          .updateTable("runs")
          .set({ status, ended_at: Date.now() })
          .where("id", "=", id)
          .execute();
        await announceResults(transaction, [id]);
      }),
    tick: async (time) => {
      at(time);
      await new Clock(store, scheduler, console).tick(Date.now(), () => {});
      const news = await listRunsWithNews(store.sql, Date.now());
      await store.write((transaction) => announceProgress(transaction, news, Date.now()));
    },
    told: async () =>
      (await listNotifications(store.sql, {}, { limit: 100 })).items
        .reverse()
        .map(({ notice }) => JSON.parse(notice)),
  };
}

test("a deadline counts from the nominal time, is told once, and also when the run ended late unseen", async () => {
  const job = await watched({ deadline: "1h" });
  const past = Date.parse("2027-01-01T00:00Z");
  const waiting = await job.start({ scheduledAt: past, cause: { type: "cron" } });
  await job.start({ scheduledAt: past, isBackfill: true });
  const unseen = await job.start({ scheduledAt: past, cause: { type: "rerun", by: waiting } });
  await job.end(await job.start(), "succeeded");
  await job.tick("00:59");
  expect(await job.told()).toEqual([]);
  await job.tick("01:00");
  at("02:00");
  for (const id of [waiting, unseen]) await job.end(id, "succeeded");
  await job.tick("03:00");
  expect((await job.told()).map(({ run, deadline }) => [run.id, deadline])).toEqual([
    [waiting, "2027-01-01T01:00:00.000Z"],
    [unseen, "2027-01-01T01:30:00.000Z"],
  ]);
});

test("firings that get no run are one missed deadline, unless the job was paused", async () => {
  const job = await watched({ deadline: "10m", triggers: [{ every: "1h", missed: "skip" }] });
  await job.tick("03:30");
  await job.store.write((transaction) => setPaused(transaction, "job", true, "test"));
  at("06:30");
  await job.store.write((transaction) => setPaused(transaction, "job", false, "test"));
  await job.tick("06:31");
  expect(await job.told()).toMatchObject([
    { event: "deadline", run: null, deadline: "2027-01-01T01:10:00.000Z" },
  ]);
});

test("only a newer run recovers, past cancelled ones and after the failure has been removed", async () => {
  const job = await watched({ overlap: "allow" });
  const [older, failed, cancelled, newer] = [
    await job.start(),
    await job.start(),
    await job.start(),
    await job.start(),
  ];
  await job.end(failed, "failed");
  await job.end(older, "succeeded");
  await job.end(cancelled, "cancelled");
  await job.store.sql.deleteFrom("runs").where("id", "=", failed).execute();
  await forgetRemovedRuns(job.store.sql);
  await job.end(newer, "succeeded");
  await job.end(await job.start(), "succeeded");
  expect((await job.told()).map(({ event, run }) => [event, run.id])).toEqual([
    ["failure", failed],
    ["recovery", newer],
  ]);
});

test("a rerun reports on the original's commit, in place of what was not sent yet", async () => {
  const job = await watched({ commitStatus: "hub" });
  const commit = { repository: "https://github.com/acme/shop", sha: "a".repeat(40), ref: "main" };
  const rerun = await job.start({ cause: { type: "rerun", by: await job.start({ commit }) } });
  const { items } = await listNotifications(job.store.sql, {}, { limit: 9 });
  expect(items.map(({ status }) => status)).toEqual(["pending", "superseded"]);
  expect((await job.told())[1]).toMatchObject({ commit, run: { id: rerun } });
});
