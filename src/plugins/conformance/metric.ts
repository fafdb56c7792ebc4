import assert from "node:assert/strict";
import type { Metric, UsageRecord } from "../../contracts/metric.ts";
import type { ConformanceCase } from "./case.ts";
import { type StorageChecks, type StorageSubject, storageCases } from "./instances.ts";

export type MetricSubject = StorageSubject<Metric>;

const NOON = Date.UTC(2026, 0, 1, 12);

function recordOf(attempt: string, changes: Partial<UsageRecord> = {}): UsageRecord {
  return { job: "job", run: "run", task: "main", attempt, endedAt: NOON, usage: {}, ...changes };
}

const FULL = recordOf("full", {
  durationMs: 1500.5,
  usage: {
    cpuSeconds: 0.1 + 0.2,
    peakMemoryBytes: 2 ** 40 + 1,
    peakIsSampled: true,
    problem: 'it\'s "100%" \0 зламано',
    series: {
      source: "sampler",
      samples: [
        { at: NOON - 2, cores: 0.25 },
        { at: NOON - 1, memoryBytes: 0 },
      ],
    },
  },
});

const checks: StorageChecks<Metric> = {
  "gives records back as they were, with unknown figures absent": async (metric) => {
    const bare = recordOf("bare", { endedAt: NOON + 1 });
    for (const record of [FULL, bare]) await metric.record(record);
    assert.deepEqual(await metric.query("run"), [FULL, bare]);
  },
  "keeps records over a restart": async (metric, instances) => {
    await metric.record(FULL);
    const restarted = await instances.restart();
    assert.deepEqual(await restarted.query("run"), [FULL]);
    assert.equal((await restarted.aggregate({ job: "job" })).durationMs?.max, FULL.durationMs);
  },
  "replaces an attempt's earlier record, all of it": async (metric) => {
    const later = recordOf(FULL.attempt, { endedAt: NOON + 5, usage: { cpuSeconds: 7 } });
    for (const record of [FULL, later, later]) await metric.record(record);
    assert.deepEqual(await metric.query("run"), [later]);
    const cpuSeconds = { count: 1, p50: 7, p95: 7, max: 7 };
    assert.deepEqual(await metric.aggregate({ job: "job" }), { cpuSeconds });
  },
  "gives one run's records, in the order in which they ended": async (metric) => {
    for (const [attempt, late] of Object.entries({ a: 2, b: 3, c: 1 }))
      await metric.record(recordOf(attempt, { endedAt: NOON + late }));
    await metric.record(recordOf("d", { run: "run-2" }));
    const attempts = (await metric.query("run")).map(({ attempt }) => attempt);
    assert.deepEqual(attempts, ["c", "a", "b"]);
    assert.deepEqual(await metric.query("unknown"), []);
  },
  "takes percentiles by nearest rank": async (metric) => {
    const record = (n: number): Promise<void> => {
      const usage = { cpuSeconds: n, peakMemoryBytes: n * 2 ** 32 };
      return metric.record(recordOf(`a${n}`, { run: `r${n}`, durationMs: 2000, usage }));
    };
    await Promise.all(Array.from({ length: 20 }, (_, index) => record(((index * 7) % 20) + 1)));
    assert.deepEqual(await metric.aggregate({ job: "job" }), {
      durationMs: { count: 20, p50: 2000, p95: 2000, max: 2000 },
      cpuSeconds: { count: 20, p50: 10, p95: 19, max: 20 },
      cores: { count: 20, p50: 5, p95: 9.5, max: 10 },
      peakMemoryBytes: { count: 20, p50: 10 * 2 ** 32, p95: 19 * 2 ** 32, max: 20 * 2 ** 32 },
    });
    await record(21);
    const { cpuSeconds } = await metric.aggregate({ job: "job" });
    assert.deepEqual(cpuSeconds, { count: 21, p50: 11, p95: 20, max: 21 });
  },
  "leaves out what is unknown, and counts a zero": async (metric) => {
    await metric.record(recordOf("no-cpu", { durationMs: 1000 }));
    await metric.record(recordOf("no-duration", { usage: { cpuSeconds: 4 } }));
    await metric.record(recordOf("instant", { durationMs: 0, usage: { cpuSeconds: 1 } }));
    await metric.record(recordOf("idle", { durationMs: 500, usage: { cpuSeconds: 0 } }));
    assert.deepEqual(await metric.aggregate({ job: "job" }), {
      durationMs: { count: 3, p50: 500, p95: 1000, max: 1000 },
      cpuSeconds: { count: 3, p50: 1, p95: 4, max: 4 },
      cores: { count: 1, p50: 0, p95: 0, max: 0 },
    });
    assert.deepEqual(await metric.aggregate({ job: "unknown" }), {});
  },
  "aggregates by job, task and time, with `from` included and `to` not": async (metric) => {
    for (const n of [1, 2, 3, 4])
      await metric.record(recordOf(`a${n}`, { task: `t${n % 2}`, endedAt: NOON + n, durationMs: n }));
    await metric.record(recordOf("other", { job: "job-2", run: "run-2", durationMs: 99 }));
    const summary = async (filter: { task?: string; from?: number; to?: number }): Promise<unknown[]> => {
      const { durationMs } = await metric.aggregate({ job: "job", ...filter });
      return [durationMs?.count, durationMs?.max];
    };
    assert.deepEqual(await summary({}), [4, 4]);
    assert.deepEqual(await summary({ task: "t1" }), [2, 3]);
    assert.deepEqual(await summary({ from: NOON + 2 }), [3, 4]);
    assert.deepEqual(await summary({ to: NOON + 2 }), [1, 1]);
    assert.deepEqual(await summary({ task: "t0", from: NOON + 2, to: NOON + 4 }), [1, 2]);
  },
  "removes one run for good, as often as asked": async (metric, instances) => {
    const kept = recordOf("kept", { run: "run-2", durationMs: 1 });
    for (const record of [FULL, recordOf("second"), kept]) await metric.record(record);
    for (const run of ["run", "run", "unknown"]) await metric.remove(run);
    const restarted = await instances.restart();
    assert.deepEqual(await restarted.query("run"), []);
    assert.deepEqual(await restarted.query("run-2"), [kept]);
    assert.equal((await restarted.aggregate({ job: "job" })).durationMs?.count, 1);
  },
};

export function metricCases(subject: MetricSubject): ConformanceCase[] {
  return storageCases(subject, checks);
}
