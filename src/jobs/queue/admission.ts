// How runs enter the database, and what follows when one has ended. All of it belongs in a `Store.write`.
import type { Insertable } from "kysely";
import { Refusal } from "../../formats/refusal.ts";
import { inBatches, type Sql } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { endJob, endOf } from "../catalog/lifecycle.ts";
import { findJobs, noSuchJob } from "../catalog/versions.ts";
import { advance } from "../run/machine.ts";
import { columnsOf, findRuns } from "../run/records.ts";
import type { Run } from "../run/state.ts";
import { requestsAfter } from "../triggers/after.ts";
import { Ledger } from "./ledger.ts";
import { claimOf, newRun, type RunRequest } from "./new-run.ts";

const MOST_UNFINISHED = 10_000;

export type Admission = { id: string; isNew: boolean } | { refused: Refusal };

/** Answers each request, in order. */
export async function admit(transaction: Sql, requests: RunRequest[]): Promise<Admission[]> {
  const now = Date.now();
  const ledger = await Ledger.read(transaction, requests);
  const rows: Insertable<Tables["runs"]>[] = [];
  const replaced: [id: string, by: string][] = [];
  const ended: [job: string, reason: string][] = [];

  const admitOne = (request: RunRequest): Admission => {
    const { version, firing = null, cause } = request;
    const { definition } = version;
    const account = ledger.accountOf(version.job);
    const earlier = firing === null ? undefined : account?.firings.get(firing);
    if (earlier !== undefined) return { id: earlier, isNew: false };
    if (!account) return { refused: noSuchJob(version.job) };
    if (account.ended !== null)
      return {
        refused: new Refusal(
          "conflict",
          `${version.job} has ended: ${account.ended}; apply it with another \`end\``,
        ),
      };
    if (account.unfinished.size >= MOST_UNFINISHED)
      return {
        refused: new Refusal(
          "tooMany",
          `${version.job} already has ${MOST_UNFINISHED} runs that have not ended`,
        ),
      };

    let run = newRun(request, now, request.skipped);
    const claim = claimOf(definition, run);
    // A backfill asks for all of its runs, so they wait for each other.
    const overlap =
      cause.type === "backfill" || claim.environments.length === 0 ? "queue" : definition.overlap;
    const rivals =
      overlap === "skip" || overlap === "replace"
        ? [...account.unfinished].filter(([, key]) => key === claim.overlapKey).map(([id]) => id)
        : [];
    if (overlap === "skip" && rivals.length > 0) run = newRun(request, now, `run ${rivals[0]} had not ended`);
    for (const id of overlap === "replace" ? rivals : []) {
      replaced.push([id, run.id]);
      account.unfinished.delete(id);
    }
    const columns = columnsOf(run, "queued");
    rows.push({
      ...columns,
      id: run.id,
      job: version.job,
      version: version.version,
      environments: version.environments,
      firing,
      cause: JSON.stringify(cause),
      priority: request.priority ?? definition.priority,
      claim: JSON.stringify(claim),
      created_at: now,
      revision: 0,
      log_removed: 0,
    });
    if (firing !== null) account.firings.set(firing, run.id);
    if (columns.phase === "queued") {
      account.unfinished.set(run.id, claim.overlapKey);
      // The clock ends a job by its date, after the firings that came before that.
      account.ended = endOf(definition, account.runCount + ++account.added, 0);
      if (account.ended !== null) ended.push([version.job, account.ended]);
    }
    return { id: run.id, isNew: true };
  };

  const answers = requests.map(admitOne);
  await inBatches(rows, (batch) => transaction.insertInto("runs").values(batch).execute());
  await ledger.writeCounts(transaction);
  for (const [job, reason] of ended) await endJob(transaction, job, reason);
  for (const [id, by] of replaced) await cancelRuns(transaction, [id], `replaced by run ${by}`);
  return answers;
}

/** A queued run ends at once. Any other is marked, and its owner stops it. */
export async function cancelRuns(transaction: Sql, ids: string[], reason: string): Promise<void> {
  for (const { id, phase, run, cancel_reason } of await findRuns(transaction, ids)) {
    const update = transaction.updateTable("runs").where("id", "=", id);
    if (phase === "active" && cancel_reason === null) await update.set({ cancel_reason: reason }).execute();
    if (phase !== "queued") continue;
    const cancelled = advance(run, { type: "cancel", reason }, Date.now());
    await update.set(columnsOf(cancelled, "queued")).execute();
    await startFollowers(transaction, cancelled);
  }
}

/** In the transaction that stores the run's result, so that its followers start exactly once. */
export async function startFollowers(transaction: Sql, ended: Run): Promise<void> {
  const followers = await transaction
    .selectFrom("followers")
    .select("job")
    .where("upstream", "=", ended.job)
    .execute();
  if (followers.length === 0) return;
  const jobs = await findJobs(
    transaction,
    followers.map(({ job }) => job),
  );
  await admit(
    transaction,
    [...jobs.values()].flatMap((job) => (job.paused ? [] : requestsAfter(job, ended))),
  );
}
