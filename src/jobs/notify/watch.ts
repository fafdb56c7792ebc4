// Decides what is told of a run, and when. Each function that takes a transaction belongs in a `Store.write`.
import type { Selectable } from "kysely";
import { digestOf } from "../../formats/digest.ts";
import { timeOrNull } from "../../formats/time.ts";
import { inBatches, type Sql } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { type JobVersion, readVersion, type StoredJob } from "../catalog/versions.ts";
import type { Job } from "../file/job.ts";
import { scopeOf } from "../file/scope.ts";
import { render } from "../file/template.ts";
import type { RunRequest } from "../queue/new-run.ts";
import { findRuns, type RunRecord } from "../run/records.ts";
import type { Commit } from "./commit.ts";
import { type Notice, noticeWithoutRun, summaryOf } from "./notice.ts";
import { enqueue, type Outgoing } from "./outbox.ts";
import { listenersOf, type NotifyEvent } from "./settings.ts";

const BATCH = 200;

interface Watched {
  row: Selectable<Tables["watched_runs"]>;
  record: RunRecord;
  job: Job;
}

/** For runs that have just been queued. One whose job tells nobody costs nothing. */
export async function watchRuns(
  transaction: Sql,
  queued: { id: string; request: RunRequest }[],
): Promise<void> {
  const rows: Watched["row"][] = [];
  for (const { id, request } of queued) {
    const { job, definition } = request.version;
    if (!definition.notify && definition.commitStatus === undefined) continue;
    const commit = request.commit ?? (await commitOfOriginal(transaction, request));
    rows.push({
      run: id,
      job,
      deadline_at: deadlineOf(request),
      ...commitColumns(commit),
      awaits_start: definition.commitStatus === undefined ? 0 : 1,
    });
  }
  await inBatches(rows, (batch) => transaction.insertInto("watched_runs").values(batch).execute());
  const withCommit = rows.filter(({ sha }) => sha !== null).map(({ run }) => run);
  for (const watched of await findWatched(transaction, withCommit)) await reportCommit(transaction, watched);
}

/** For runs whose result has just been stored. */
export async function announceResults(transaction: Sql, runs: string[]): Promise<void> {
  for (const watched of await findWatched(transaction, runs)) {
    const { row, record, job } = watched;
    await reportCommit(transaction, watched);
    // It may have ended late while no server was looking.
    if (row.deadline_at !== null && row.deadline_at < (record.ended_at ?? 0))
      await tell(transaction, watched, "deadline");
    if (record.status === "failed") {
      await markFailing(transaction, watched);
      await tell(transaction, watched, "failure");
    } else if (record.status === "succeeded") {
      const told = (await clearFailing(transaction, watched)) ? listenersOf(job, "recovery") : [];
      await tell(transaction, watched, "recovery", told);
      const others = listenersOf(job, "success").filter((name) => !told.includes(name));
      await tell(transaction, watched, "success", others);
    }
    await update(transaction, row.run, { deadline_at: null, awaits_start: 0 });
  }
}

/** The runs that `announceProgress` has something to say about. */
export async function listRunsWithNews(sql: Sql, now: number): Promise<string[]> {
  const late = sql.selectFrom("watched_runs").select("run").where("deadline_at", "<=", now);
  const started = sql
    .selectFrom("watched_runs")
    .innerJoin("runs", "id", "run")
    .select("run")
    .where("awaits_start", "=", 1)
    .where("status", "=", "running");
  return (await late.union(started).limit(BATCH).execute()).map(({ run }) => run);
}

export async function announceProgress(transaction: Sql, runs: string[], now: number): Promise<void> {
  for (const watched of await findWatched(transaction, runs)) {
    const { row, record } = watched;
    if (row.awaits_start && record.status === "running") {
      await reportCommit(transaction, watched);
      await update(transaction, row.run, { awaits_start: 0 });
    }
    if (row.deadline_at !== null && row.deadline_at <= now) {
      await tell(transaction, watched, "deadline");
      await update(transaction, row.run, { deadline_at: null });
    }
  }
}

/** A firing that gets no run misses its deadline too, unless a later one makes up for it in time. */
export async function announceMissedFirings(
  transaction: Sql,
  gaps: { job: StoredJob; from: number; isMadeUp: boolean }[],
): Promise<void> {
  const outgoing = gaps.flatMap(({ job: { job, definition, environments, resumed_at }, from, isMadeUp }) => {
    if (definition.deadline === undefined || from < resumed_at) return [];
    const deadline = from + definition.deadline;
    if (isMadeUp && deadline > Date.now()) return [];
    const notice = noticeWithoutRun("deadline", job, deadline);
    return listenersOf(definition, "deadline").map((destination) => ({ destination, environments, notice }));
  });
  await enqueue(transaction, outgoing);
}

/** What is left of runs that retention has removed. A job's own state of failing stays. */
export async function forgetRemovedRuns(sql: Sql): Promise<void> {
  for (const table of ["watched_runs", "failing"] as const)
    await sql
      .deleteFrom(table)
      .where((where) =>
        where.not(where.exists(where.selectFrom("runs").select("id").whereRef("id", "=", `${table}.run`))),
      )
      .$if(table === "failing", (query) => query.where("key", "!=", ""))
      .execute();
}

function deadlineOf({ version, cause, scheduledAt, isBackfill }: RunRequest): number | null {
  const { deadline } = version.definition;
  if (deadline === undefined || isBackfill) return null;
  // These keep another run's nominal time, which may be long past.
  return (cause.type === "rerun" || cause.type === "after" ? Date.now() : scheduledAt) + deadline;
}

async function commitOfOriginal(sql: Sql, { cause }: RunRequest): Promise<Commit | null> {
  if (cause.type !== "rerun") return null;
  const row = await sql
    .selectFrom("watched_runs")
    .selectAll()
    .where("run", "=", cause.by ?? "")
    .executeTakeFirst();
  return row ? commitOf(row) : null;
}

function commitColumns(commit: Commit | null): Pick<Watched["row"], "repository" | "sha" | "ref"> {
  return { repository: commit?.repository ?? null, sha: commit?.sha ?? null, ref: commit?.ref ?? null };
}

function commitOf({ repository, sha, ref }: Watched["row"]): Commit | null {
  return repository === null || sha === null ? null : { repository, sha, ref: ref ?? undefined };
}

/** In the order in which they were made. */
async function findWatched(sql: Sql, runs: string[]): Promise<Watched[]> {
  const rows = await inBatches(runs, (batch) =>
    sql.selectFrom("watched_runs").selectAll().where("run", "in", batch).execute(),
  );
  const byRun = new Map(rows.map((row) => [row.run, row]));
  const versions = new Map<string, JobVersion>();
  const watched: Watched[] = [];
  for (const record of (await findRuns(sql, byRun.keys())).sort((a, b) => a.seq - b.seq)) {
    const [row, key] = [byRun.get(record.id), `${record.version} ${record.job}`];
    const version = versions.get(key) ?? (await readVersion(sql, record.job, record.version));
    versions.set(key, version);
    if (row) watched.push({ row, record, job: version.definition });
  }
  return watched;
}

async function update(transaction: Sql, run: string, changes: Partial<Watched["row"]>): Promise<void> {
  await transaction.updateTable("watched_runs").set(changes).where("run", "=", run).execute();
}

function outgoingOf({ row, record }: Watched, event: Notice["event"], destination: string): Outgoing {
  const notice = {
    event,
    job: record.job,
    run: summaryOf(record),
    commit: commitOf(row),
    deadline: event === "deadline" ? timeOrNull(row.deadline_at) : null,
  };
  return { destination, environments: record.environments, notice };
}

async function tell(
  transaction: Sql,
  watched: Watched,
  event: NotifyEvent,
  destinations = listenersOf(watched.job, event),
): Promise<void> {
  await enqueue(
    transaction,
    destinations.map((destination) => outgoingOf(watched, event, destination)),
  );
}

async function reportCommit(transaction: Sql, watched: Watched): Promise<void> {
  const { row, record, job } = watched;
  if (job.commitStatus === undefined || row.sha === null) return;
  // The newest run speaks for a commit, so that one which it replaced does not end up as its status.
  const newer = await transaction
    .selectFrom("watched_runs")
    .innerJoin("runs", "id", "run")
    .select("run")
    .where("sha", "=", row.sha)
    .where("watched_runs.job", "=", row.job)
    .where("seq", ">", record.seq)
    .limit(1)
    .executeTakeFirst();
  if (!newer) await enqueue(transaction, [outgoingOf(watched, "commitStatus", job.commitStatus)]);
}

/** Each overlap key fails and recovers by itself, so that a green branch does not speak for a red one. */
function streakOf({ record: { run }, job }: Watched): { job: string; key: string } {
  const key = job.overlapKey === undefined ? "" : digestOf(render(job.overlapKey, scopeOf(run, job.params)));
  return { job: run.job, key };
}

async function markFailing(transaction: Sql, watched: Watched): Promise<void> {
  const latest = { run: watched.record.id, run_seq: watched.record.seq };
  await transaction
    .insertInto("failing")
    .values({ ...streakOf(watched), ...latest })
    .onConflict((conflict) =>
      conflict.columns(["job", "key"]).doUpdateSet(latest).where("failing.run_seq", "<", latest.run_seq),
    )
    .execute();
}

/** An older run that ends well after a newer one has failed mends nothing. */
async function clearFailing(transaction: Sql, watched: Watched): Promise<boolean> {
  const cleared = await transaction
    .deleteFrom("failing")
    .where((where) => where.and(streakOf(watched)))
    .where("run_seq", "<", watched.record.seq)
    .returning("run")
    .executeTakeFirst();
  return cleared !== undefined;
}
