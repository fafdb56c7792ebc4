import { type Diagnostic, formatPath, InputError } from "../../formats/input-error.ts";
import type { JobVersion } from "../catalog/versions.ts";
import type { Job } from "../file/job.ts";
import { type RunFacts, scopeOf } from "../file/scope.ts";
import { render } from "../file/template.ts";
import { newRunId } from "../run/id.ts";
import type { Cause } from "../run/records.ts";
import { newTaskRun, type Run } from "../run/state.ts";
import { planTask, skipReasonOf } from "../run/task-plan.ts";
import type { Claim } from "./occupancy.ts";

export interface RunRequest {
  version: JobVersion;
  /** Checked, and complete. */
  params: Record<string, string>;
  scheduledAt: number;
  cause: Cause;
  /** A second request of the job with the same one gives the first one's run. */
  firing?: string;
  priority?: number;
  isBackfill?: boolean;
  /** It is recorded as skipped for this reason. */
  skipped?: string;
}

export function newRun(
  { version: { definition: job }, params, scheduledAt, isBackfill }: RunRequest,
  now: number,
  skipped?: string,
): Run {
  const facts = { id: newRunId(now), job: job.name, params, scheduledAt };
  const tasks = job.tasks.map((task) => {
    const reason = skipped ?? skipReasonOf(job, task, facts);
    return newTaskRun(
      task,
      task.environment ?? [],
      reason === undefined ? { dueAt: now } : { skipped: reason },
    );
  });
  return { ...facts, createdAt: now, isBackfill, tasks };
}

export function claimOf(job: Job, run: Run): Claim {
  const task = run.tasks.find(({ dueAt }) => dueAt !== undefined);
  return {
    overlapKey: job.overlap === "allow" ? undefined : render(job.overlapKey ?? "", scopeOf(run, job.params)),
    isBackfill: run.isBackfill,
    ...job.concurrency,
    task: task?.name ?? "",
    environments: task?.environments ?? [],
  };
}

/** Refuses values that would only fail later, such as a parameter that makes no amount of memory. */
export async function checkValues({
  version: { definition: job },
  params,
  scheduledAt,
}: RunRequest): Promise<void> {
  const facts: RunFacts = { id: newRunId(scheduledAt), job: job.name, params, scheduledAt };
  const problems: Diagnostic[] = [];
  for (const task of job.tasks) {
    const planned = await planTask(job, task, facts, async () => ({ value: "" }));
    if ("problems" in planned)
      problems.push(...planned.problems.map(({ path, message }) => ({ field: formatPath(path), message })));
  }
  if (problems.length > 0) throw new InputError(problems);
}
