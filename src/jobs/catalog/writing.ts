// Stores drafts as the jobs' current versions.
import type { Insertable } from "kysely";
import { audit } from "../../store/audit.ts";
import { inBatches, type Sql } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import type { Reach } from "../reach.ts";
import type { Draft } from "./draft.ts";
import { endOf, removeTriggers } from "./lifecycle.ts";
import { upstreamsOf } from "./relations.ts";
import type { StoredJob } from "./versions.ts";

export interface Revision {
  draft: Draft;
  before: StoredJob | undefined;
  /** By schedule key. */
  firstFirings: Map<string, number | null>;
}

/** It belongs in a `Store.write`. */
export async function writeRevisions(
  transaction: Sql,
  revisions: Revision[],
  { name: actor, jobs, environments }: Reach & { name: string },
): Promise<void> {
  const reach = JSON.stringify({ jobs, environments });
  const now = Date.now();
  const made = revisions.map((revision) => ({ ...revision, row: jobRow(revision, now) }));
  const names = made.map(({ row }) => row.name);
  const oldSchedules = await inBatches(names, (batch) =>
    transaction.selectFrom("schedules").selectAll().where("job", "in", batch).execute(),
  );
  const kept = new Map(oldSchedules.map((schedule) => [schedule.key + schedule.job, schedule]));
  await removeTriggers(transaction, names);
  await inBatches(names, (batch) => transaction.deleteFrom("jobs").where("name", "in", batch).execute());

  const insert = <Table extends keyof Tables>(
    table: Table,
    rows: Insertable<Tables[Table]>[],
  ): Promise<unknown> => inBatches(rows, (batch) => transaction.insertInto(table).values(batch).execute());
  const live = made.filter(({ row }) => row.ended === null);
  await insert(
    "jobs",
    made.map(({ row }) => row),
  );
  await insert(
    "job_versions",
    made.map(({ draft: { job, source, definition, digest, environments }, row }) => ({
      job,
      version: row.version,
      source,
      definition: JSON.stringify(definition),
      digest,
      environments,
      created_at: now,
      created_by: actor,
    })),
  );
  await insert(
    "schedules",
    live.flatMap(({ draft: { job }, firstFirings }) =>
      [...firstFirings].map(
        ([key, next_at]) => kept.get(key + job) ?? { job, key, next_at, missed_from: null, missed_to: null },
      ),
    ),
  );
  await insert(
    "followers",
    live.flatMap(({ draft: { job, definition } }) =>
      upstreamsOf(definition).map((upstream) => ({ job, upstream, reach })),
    ),
  );
  await audit(
    transaction,
    made.map(({ row }) => ({
      actor,
      action: "job.apply",
      subject: row.name,
      detail: `version ${row.version}`,
    })),
  );
}

/** Comments and layout make no new version, but they are not lost either. */
export async function writeSource(transaction: Sql, { job, source }: Draft, version: number): Promise<void> {
  await transaction
    .updateTable("job_versions")
    .set({ source })
    .where("job", "=", job)
    .where("version", "=", version)
    .where("source", "!=", source)
    .execute();
}

function jobRow({ draft, before }: Revision, now: number): Tables["jobs"] {
  const { run_count = 0, paused = 0, resumed_at = 0 } = before?.deleted_at === null ? before : {};
  const ended = endOf(draft.definition, run_count, now);
  return {
    name: draft.job,
    version: (before?.version ?? 0) + 1,
    run_count,
    paused,
    resumed_at,
    ends_at: ended ? null : (draft.definition.end.at ?? null),
    ended,
    deleted_at: null,
  };
}
