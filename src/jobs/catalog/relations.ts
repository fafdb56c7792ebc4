// Checks what a job says about other jobs and about secrets.
import type { Problem } from "../../formats/input-error.ts";
import type { Sql } from "../../store/store.ts";
import { inFile } from "../file/defaults.ts";
import type { Job } from "../file/job.ts";
import { triggersOf } from "../file/triggers.ts";
import { variablesOf } from "../file/variables.ts";
import { matchesJob, type Reach, reaches } from "../reach.ts";
import { listSecrets, notGranted } from "../secrets/vault.ts";
import type { Draft } from "./draft.ts";
import { findJobs } from "./versions.ts";

/** Adds warnings to the drafts, and throws at the first error. */
export async function checkRelations(sql: Sql, drafts: Draft[], reach: Reach): Promise<void> {
  const grants = new Map((await listSecrets(sql)).map((secret) => [secret.name, secret]));
  const upstreams = await findJobs(
    sql,
    drafts.flatMap(({ definition }) => upstreamsOf(definition)),
  );
  const drafted = new Set(drafts.map(({ job }) => job));
  for (const draft of drafts) {
    for (const { path, name } of secretsOf(draft.definition)) {
      if (!reaches(grants.get(name) ?? { jobs: [] }, draft))
        draft.warnings.push({ path, message: notGranted(name, draft.job) });
    }
    for (const [index, trigger] of draft.definition.triggers.entries()) {
      if (trigger.type !== "after" || drafted.has(trigger.job)) continue;
      const path = ["triggers", index, "after", "job"];
      const upstream = upstreams.get(trigger.job);
      // It would pass that job's parameters on to someone who may not see them.
      if (!(upstream ? reaches(reach, upstream) : matchesJob(reach.jobs ?? ["*"], trigger.job)))
        throw draft.document().error([{ path, message: "your rights do not extend to this job" }]);
      if (upstream?.deleted_at !== null)
        draft.warnings.push({ path, message: `there is no job "${trigger.job}" yet` });
    }
  }
}

/** Jobs that start after each other in a circle would never stop. */
export async function refuseCircles(sql: Sql, drafts: Draft[], deleted: string[]): Promise<void> {
  const upstreams = new Map<string, string[]>();
  for (const { job, upstream } of await sql.selectFrom("followers").selectAll().execute())
    upstreams.set(job, [...(upstreams.get(job) ?? []), upstream]);
  for (const job of deleted) upstreams.delete(job);
  for (const { job, definition } of drafts) upstreams.set(job, upstreamsOf(definition));

  for (const draft of drafts) {
    // Grows while it is walked: each job, and the one through which it was reached.
    const reached = new Map((upstreams.get(draft.job) ?? []).map((job) => [job, draft.job]));
    for (const job of reached.keys())
      for (const next of upstreams.get(job) ?? []) if (!reached.has(next)) reached.set(next, job);
    if (!reached.has(draft.job)) continue;
    const circle = [draft.job];
    for (let job = reached.get(draft.job); job !== undefined && job !== draft.job; job = reached.get(job))
      circle.push(job);
    throw draft.document().error([
      {
        path: ["triggers"],
        message: `these jobs would start each other for ever: ${[...circle, draft.job].join(" > ")}`,
      },
    ]);
  }
}

export function upstreamsOf(job: Job): string[] {
  return [...new Set(triggersOf(job, "after").map((trigger) => trigger.job))];
}

function secretsOf({ tasks, triggers }: Job): { path: Problem["path"]; name: string }[] {
  return [
    ...triggers.flatMap((trigger, index) =>
      trigger.type === "webhook"
        ? [{ path: ["triggers", index, "webhook", "secret"], name: trigger.secret }]
        : [],
    ),
    ...tasks.flatMap((task) =>
      variablesOf(task).flatMap(({ path, value }) =>
        typeof value === "object" && "secret" in value ? inFile(task, [{ path, name: value.secret }]) : [],
      ),
    ),
  ];
}
