// A run, as plain data. machine.ts changes it, and status.ts says what it means.
import type { AttemptResult } from "../../contracts/attempt.ts";
import type { Json } from "../../contracts/json.ts";
import type { Usage } from "../../contracts/usage.ts";
import type { Task } from "../file/job.ts";
import type { RunFacts } from "../file/scope.ts";

const LONGEST_DEFAULT_PAUSE_MS = 5 * 60_000;

/** Times are epoch milliseconds. */
export interface Run extends RunFacts {
  createdAt: number;
  /** It was backfilled, or came after a run that was. `overlap` never skips or replaces it. */
  isBackfill?: boolean;
  cancelled?: { at: number; reason: string };
  tasks: TaskRun[];
}

export interface TaskRun {
  name: string;
  /** To be tried in this order. */
  environments: string[];
  retries: number;
  retriesIfLost: number;
  backoff: { delayMs: number; factor: number; maxMs: number };
  startTimeoutMs: number;
  /** Why it does not run at all. */
  skipped?: string;
  /** When the next attempt may begin. Absent while one is under way, and when there will be no other. */
  dueAt?: number;
  attempts: Attempt[];
}

export interface Attempt {
  id: string;
  /** From 1. */
  number: number;
  createdAt: number;
  /** Once this is stored, and only then, the attempt may be started. */
  placed?: { environment: string; ref: Json };
  /** What it waits for, or what is amiss. */
  reason?: string;
  startedAt?: number;
  /** By index in the attempt's steps; only those that began. */
  steps: { index: number; name: string; startedAt: number; endedAt?: number; exitCode?: number }[];
  /** Set when it had not begun by its deadline, to what it was waiting for. */
  overdue?: string;
  /** `logProblem` says why its log is cut short. */
  end?: { at: number; result: AttemptResult; usage: Usage; logProblem?: string };
  /** Nothing of it is left in its environment. */
  removed?: boolean;
}

export function newTaskRun(
  task: Task,
  environments: string[],
  start: { dueAt: number } | { skipped: string },
): TaskRun {
  const { delay, factor, max = Math.max(delay, LONGEST_DEFAULT_PAUSE_MS) } = task.backoff;
  return {
    name: task.name,
    environments,
    retries: task.retries,
    retriesIfLost: task.retriesIfLost ?? task.retries,
    backoff: { delayMs: delay, factor, maxMs: max },
    startTimeoutMs: task.startTimeout,
    attempts: [],
    ...start,
  };
}
