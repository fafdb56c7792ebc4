// Changes of a stored job. Each belongs in a `Store.write`.
import { digestOf } from "../../formats/digest.ts";
import { formatTime } from "../../formats/time.ts";
import { audit } from "../../store/audit.ts";
import { inBatches, type Sql } from "../../store/store.ts";
import type { Job } from "../file/job.ts";
import { type TriggerOf, triggersOf } from "../file/triggers.ts";

/** Stays the same through other changes to the job, so that the schedule keeps its place. */
export function scheduleKey({ schedule, params }: TriggerOf<"schedule">): string {
  return digestOf([schedule, params]);
}

export function schedulesOf(job: Job): Map<string, TriggerOf<"schedule">> {
  return new Map(triggersOf(job, "schedule").map((trigger) => [scheduleKey(trigger), trigger]));
}

/** Why the job has ended, if it has. */
export function endOf({ end }: Job, runCount: number, now: number): string | null {
  if (runCount >= (end.runs ?? Infinity)) return `it has had its ${end.runs} run${end.runs === 1 ? "" : "s"}`;
  return end.at !== undefined && now > end.at ? `its end, ${formatTime(end.at)}, has passed` : null;
}

export async function endJob(transaction: Sql, job: string, reason: string): Promise<void> {
  await transaction
    .updateTable("jobs")
    .set({ ended: reason, ends_at: null })
    .where("name", "=", job)
    .execute();
  await removeTriggers(transaction, [job]);
  await audit(transaction, { actor: "ebbtide", action: "job.end", subject: job, detail: reason });
}

export async function removeTriggers(transaction: Sql, jobs: string[]): Promise<void> {
  for (const table of ["schedules", "followers"] as const)
    await inBatches(jobs, (batch) => transaction.deleteFrom(table).where("job", "in", batch).execute());
}

export async function setPaused(
  transaction: Sql,
  job: string,
  paused: boolean,
  actor: string,
): Promise<void> {
  const changed = await transaction
    .updateTable("jobs")
    .set(paused ? { paused: 1 } : { paused: 0, resumed_at: Date.now() })
    .where("name", "=", job)
    .where("paused", "=", paused ? 0 : 1)
    .returning("name")
    .executeTakeFirst();
  if (changed) await audit(transaction, { actor, action: paused ? "job.pause" : "job.resume", subject: job });
}
