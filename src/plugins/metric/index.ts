import { join } from "node:path";
import type { Kysely } from "kysely";
import type { Metric, UsageRecord } from "../../contracts/metric.ts";
import type { Plugin } from "../../contracts/plugin.ts";
import { mapping, section } from "../../formats/fields.ts";
import { openDatabase } from "../../store/database.ts";
import { migrate } from "../../store/migrate.ts";
import { aggregate } from "./aggregate.ts";
import { METRIC_SCHEMA, type MetricTables } from "./schema.ts";

/** Keeps usage in the server's PostgreSQL, or else in a SQLite file of its own. */
const plugin: Plugin<"metric"> = {
  kind: "metric",
  name: "database",
  options: section(mapping({})),
  create: async (_options, { server, stateDirectory }) => {
    const url = server?.databaseUrl;
    const database = await openDatabase<MetricTables>(
      url ? { url } : { file: join(stateDirectory, "metric.db") },
      { connections: 2 },
    );
    try {
      await migrate(database, METRIC_SCHEMA);
    } catch (error) {
      await database.sql.destroy();
      throw error;
    }
    return metricIn(database.sql);
  },
};

function metricIn(database: Kysely<MetricTables>): Metric {
  return {
    record: async (record) => {
      const figures = {
        job: record.job,
        task: record.task,
        ended_at: record.endedAt,
        duration_ms: known(record.durationMs),
        cpu_seconds: known(record.usage.cpuSeconds),
        peak_memory_bytes: known(record.usage.peakMemoryBytes),
        record: JSON.stringify(record),
      };
      await database
        .insertInto("metric_records")
        .values({ run: record.run, attempt: record.attempt, ...figures })
        .onConflict((conflict) => conflict.columns(["run", "attempt"]).doUpdateSet(figures))
        .execute();
    },
    query: async (run) => {
      const rows = await database
        .selectFrom("metric_records")
        .select("record")
        .where("run", "=", run)
        .orderBy("ended_at")
        .orderBy("attempt")
        .execute();
      return rows.map(({ record }) => JSON.parse(record) as UsageRecord);
    },
    aggregate: (filter) => aggregate(database, filter),
    remove: async (run) => {
      await database.deleteFrom("metric_records").where("run", "=", run).execute();
    },
    close: () => database.destroy(),
  };
}

function known(figure: number | undefined): number | null {
  return figure !== undefined && Number.isFinite(figure) ? figure : null;
}

export default plugin;
