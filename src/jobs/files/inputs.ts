// Whose artifacts a task starts with.
import type { Job, Task } from "../file/job.ts";
import { taskNamed } from "../file/task-index.ts";
import { originOf, type Run, type TaskRun } from "../run/state.ts";
import type { Tally } from "./state.ts";

/** An earlier task's attempt that has artifacts. */
export interface Input {
  task: string;
  attempt: string;
  /** It belongs to an earlier run. */
  isKept: boolean;
}

/** By their names in the job. A task that is only an approval hands on what it would get. */
export function sourcesOfArtifacts(job: Job, task: Task): string[] {
  if (!task.steps) return [];
  const named = new Set(task.artifactsFrom ?? task.needs);
  const sources: string[] = [];
  // It grows while it is walked.
  for (const name of named) {
    const { steps, command, artifacts, artifactsFrom, needs = [] } = taskNamed(job, name) ?? {};
    if (steps && artifacts?.length) sources.push(name);
    if (!steps && !command) for (const earlier of artifactsFrom ?? needs) named.add(earlier);
  }
  return sources;
}

/** In the order of the run, so that a later task's file replaces an earlier one's. */
export function inputsOf(run: Run, sources: string[]): Input[] {
  const wanted = new Set(sources);
  return (wanted.size === 0 ? [] : run.tasks).flatMap((task) => {
    const attempt = wanted.has(originOf(task)) ? storedArtifactsOf(task)?.attempt : undefined;
    return attempt === undefined ? [] : [{ task: task.name, attempt, isKept: task.kept !== undefined }];
  });
}

/** Those of its last attempt, which for a kept task is an earlier run's. */
export function storedArtifactsOf({
  kept,
  attempts,
}: TaskRun): { attempt: string; tally: Tally } | undefined {
  const last = attempts.at(-1);
  const [attempt, tally] = kept ? [kept.attempt, kept.artifacts] : [last?.id, last?.files?.artifacts];
  return attempt !== undefined && tally ? { attempt, tally } : undefined;
}
