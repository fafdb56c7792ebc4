// What a task gets from the tasks before it.
import type { TaskFacts, TaskReference } from "../file/scope.ts";
import { originOf, type Run, type TaskRun } from "./state.ts";
import { worstOf } from "./status.ts";

/** For a task whose turn has come. */
export function factsOf(run: Run, task: TaskRun): TaskFacts {
  return { ...factsAhead(run, task), upstream: (reference) => read(run, reference) };
}

/** What is known of a task before its turn. */
export function factsAhead({ id, job, scheduledAt, params }: Run, task: TaskRun): TaskFacts {
  return { id, job, scheduledAt, params, task: task.name, matrix: task.matrix?.values };
}

/** The attempt whose files count: the last one, which for a kept task is an earlier run's. */
export function lastAttemptOf({ kept, attempts }: TaskRun): string | undefined {
  return kept ? kept.attempt : attempts.at(-1)?.id;
}

export function outputsOf({ kept, attempts, cancelled }: TaskRun): Record<string, string> {
  return (cancelled ? undefined : (kept ?? attempts.at(-1)?.end)?.outputs) ?? {};
}

function read(run: Run, { task: name, output }: TaskReference): string | undefined {
  const tasks = run.tasks.filter((task) => originOf(task) === name);
  if (output === undefined) return worstOf(run, tasks);
  const values = tasks.flatMap((task) => new Map(Object.entries(outputsOf(task))).get(output) ?? []);
  return tasks[0]?.matrix ? JSON.stringify(values) : values[0];
}
