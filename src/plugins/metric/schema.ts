import type { Schema } from "../../store/migrate.ts";

export interface MetricTables {
  metric_records: {
    run: string;
    attempt: string;
    job: string;
    task: string;
    ended_at: number;
    duration_ms: number | null;
    cpu_seconds: number | null;
    peak_memory_bytes: number | null;
    /** The whole `UsageRecord`, as JSON. */
    record: string;
  };
}

export const METRIC_SCHEMA: Schema = {
  name: "metric",
  migrations: [
    ({ name }) => [
      `create table metric_records (
        run ${name} not null,
        attempt ${name} not null,
        job ${name} not null,
        task ${name} not null,
        ended_at double precision not null,
        duration_ms double precision,
        cpu_seconds double precision,
        peak_memory_bytes double precision,
        record text not null,
        primary key (run, attempt))`,
      // It holds all that a summary needs, so that none has to read past the series.
      `create index metric_records_by_job on metric_records
        (job, ended_at, run, attempt, task, duration_ms, cpu_seconds, peak_memory_bytes)`,
    ],
  ],
};
