import { Refusal } from "../../formats/refusal.ts";
import { audit } from "../../store/audit.ts";
import { inBatches, type Sql } from "../../store/store.ts";
import { cancelRuns } from "../queue/admission.ts";
import { listUnfinished } from "../run/records.ts";
import { removeTriggers } from "./lifecycle.ts";

export async function refuseIfActive(sql: Sql, jobs: string[]): Promise<void> {
  const runs = await listUnfinished(sql, jobs);
  const job = runs[0]?.job;
  if (job === undefined) return;
  const count = runs.filter((run) => run.job === job).length;
  throw new Refusal(
    "conflict",
    `${job} has ${count} run${count === 1 ? " that has" : "s that have"} not ended; wait, or use --force to cancel`,
  );
}

/** Their versions and runs stay. It belongs in a `Store.write`. */
export async function deleteJobs(
  transaction: Sql,
  jobs: string[],
  { force, actor }: { force: boolean; actor: string },
): Promise<void> {
  if (!force) await refuseIfActive(transaction, jobs);
  await inBatches(jobs, (batch) =>
    transaction
      .updateTable("jobs")
      .set({ deleted_at: Date.now(), ends_at: null })
      .where("name", "in", batch)
      .execute(),
  );
  await removeTriggers(transaction, jobs);
  const runs = await listUnfinished(transaction, jobs);
  await cancelRuns(transaction, new Map(runs.map(({ id }) => [id, `its job was deleted by ${actor}`])));
  await audit(
    transaction,
    jobs.map((subject) => ({ actor, action: "job.delete", subject, detail: force ? "forced" : "" })),
  );
}
