import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { countUndelivered } from "../jobs/notify/outbox.ts";
import type { Room } from "../jobs/queue/room.ts";
import { countUnfinished } from "../jobs/run/records.ts";
import type { Run } from "../jobs/run/state.ts";
import { endedAtOf, runStanding, startedAtOf, UNFINISHED } from "../jobs/run/status.ts";
import type { Sql } from "../store/store.ts";

const RUN_BUCKETS = [0.1, 1, 5, 15, 60, 300, 900, 3600, 14_400];

/** What `/metrics` shows. The label is `job_name`, since Prometheus keeps `job` for itself. */
export class Instruments {
  readonly registry = new Registry();
  readonly #ended = new Counter({
    name: "ebbtide_runs_ended_total",
    help: "Runs that this server saw to their end.",
    labelNames: ["job_name", "status"],
    registers: [this.registry],
  });
  readonly #waits = new Histogram({
    name: "ebbtide_run_wait_seconds",
    help: "From a run's creation to its first step.",
    buckets: RUN_BUCKETS,
    registers: [this.registry],
  });
  readonly #durations = new Histogram({
    name: "ebbtide_run_duration_seconds",
    help: "From a run's first step to its end.",
    buckets: RUN_BUCKETS,
    registers: [this.registry],
  });
  readonly requests = new Histogram({
    name: "ebbtide_http_request_seconds",
    help: "Time to answer a request.",
    labelNames: ["method", "route", "code"],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5],
    registers: [this.registry],
  });

  constructor(sql: Sql, room: Room, environments: string[], trouble: () => string | undefined) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    const gauge = (
      name: string,
      help: string,
      labelNames: string[],
      collect: (own: Gauge) => void | Promise<void>,
    ): void => {
      const own: Gauge = new Gauge({
        name,
        help,
        labelNames,
        registers: [this.registry],
        collect: () => collect(own),
      });
    };
    gauge("ebbtide_ready", "1 while new work can be stored.", [], (own) =>
      own.set(trouble() === undefined ? 1 : 0),
    );
    gauge(
      "ebbtide_environment_reachable",
      "0 from a failed call until a probe gets through.",
      ["environment"],
      (own) => {
        for (const environment of environments)
          own.set({ environment }, room.outageOf(environment) === undefined ? 1 : 0);
      },
    );
    gauge(
      "ebbtide_notifications",
      "Notifications that are pending or have failed.",
      ["destination", "status"],
      async (own) => {
        const counts = await countUndelivered(sql).catch(() => []);
        own.reset();
        for (const { count, ...labels } of counts) own.set(labels, count);
      },
    );
    gauge("ebbtide_runs", "Runs that have not ended, on all servers.", ["status"], async (own) => {
      own.reset();
      // Without the database this is unknown, and the other figures are needed all the more.
      const counts = await countUnfinished(sql).catch(() => undefined);
      for (const status of counts ? UNFINISHED : [])
        own.set({ status }, counts?.find((row) => row.status === status)?.count ?? 0);
    });
  }

  countResult(run: Run): void {
    this.#ended.inc({ job_name: run.job, status: runStanding(run).status });
    const startedAt = startedAtOf(run);
    if (startedAt === undefined) return;
    this.#waits.observe((startedAt - run.createdAt) / 1000);
    this.#durations.observe(((endedAtOf(run) ?? startedAt) - startedAt) / 1000);
  }
}
