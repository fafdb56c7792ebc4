// A run, as plain data. machine.ts changes it, and status.ts says what it means.
import type { AttemptResult, Resources, Stage } from "../../contracts/attempt.ts";
import type { Json } from "../../contracts/json.ts";
import type { Usage } from "../../contracts/usage.ts";
import { Refusal } from "../../formats/refusal.ts";
import { suggest } from "../../formats/suggestion.ts";
import type { Job, Task } from "../file/job.ts";
import { taskNamed } from "../file/task-index.ts";
import type { RunFacts } from "../file/scope.ts";
import type { AttemptFiles, Checkout, Tally } from "../files/state.ts";

/** Times are epoch milliseconds. */
export interface Run extends RunFacts {
  createdAt: number;
  /** It was backfilled, or came after a run that was. `overlap` never skips or replaces it. */
  isBackfill?: boolean;
  /** The user or token that asked for it. */
  startedBy?: string;
  /** The run that it goes on from, keeping what had succeeded. */
  continues?: string;
  cancelled?: Cancellation;
  checkouts?: Checkout[];
  /** How many attempts have been given an `order`. */
  ordered?: number;
  /** Each comes after those that it needs. One that has not changed stays the same object. */
  tasks: TaskRun[];
}

interface Cancellation {
  at: number;
  reason: string;
}

export interface Decision {
  verdict: "approved" | "rejected" | "expired";
  at: number;
  by: string;
  comment?: string;
}

export interface Approval {
  approvers?: string[];
  allowStarter: boolean;
  expiresMs: number;
  askedAt?: number;
  message?: string;
  decision?: Decision;
}

export interface TaskRun {
  name: string;
  /** Set where it is one combination of the job's `task`. */
  matrix?: { task: string; values: Record<string, string>; maxParallel?: number; failFast: boolean };
  /** By their names in the job, so one may stand for a whole matrix. */
  needs?: string[];
  when?: Task["when"];
  /** The names that its steps must set. */
  outputs?: string[];
  approval?: Approval;
  /** Each has a log of its own in each attempt. */
  services?: string[];
  /** To be tried in this order. A task that is only an approval has none. */
  environments: string[];
  retries: number;
  retriesIfLost: number;
  backoff: { delayMs: number; factor: number; maxMs: number };
  startTimeoutMs: number;
  /** It waits for the tasks that it needs, or for its turn under `maxParallel`. */
  blocked?: boolean;
  /** A task before it that failed. */
  afterFailure?: string;
  /** Why it does not run at all. */
  skipped?: string;
  /** It succeeded in an earlier run, and does not run in this one. */
  kept?: { run: string; attempt?: string; outputs: Record<string, string>; artifacts?: Tally };
  cancelled?: Cancellation;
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
  /** What it waited for, each from when. `start` is from being placed. */
  stages?: { stage: Stage | "start"; at: number }[];
  resources?: Resources;
  startedAt?: number;
  /** Its place, from 0, in the log of a run with several tasks. It gets one when it begins or ends. */
  order?: number;
  /** By index in the attempt's steps; only those that began. */
  steps: { index: number; name: string; startedAt: number; endedAt?: number; exitCode?: number }[];
  /** Set when it had not begun by its deadline, to what it was waiting for. */
  overdue?: string;
  files?: AttemptFiles;
  end?: Ending & { at: number };
  /** Nothing of it is left in its environment. */
  removed?: boolean;
}

export interface Ending {
  result: AttemptResult;
  usage: Usage;
  /** Why its log is cut short. */
  logProblem?: string;
  outputs?: Record<string, string>;
  /** Why the task fails although its steps succeeded. Their work is done, so there is no retry. */
  fault?: string;
}

/** The name that a task has in its job. */
export function originOf({ name, matrix }: TaskRun): string {
  return matrix?.task ?? name;
}

/** The task of that name, or all combinations of the matrix. */
export function tasksCalled({ id, tasks }: Run, name: string): TaskRun[] {
  const found = tasks.filter((task) => task.name === name || originOf(task) === name);
  if (found.length > 0) return found;
  const known = [...new Set([...tasks.map(originOf), ...tasks.map((task) => task.name)])];
  throw new Refusal(
    "notFound",
    `run ${id} has no task ${JSON.stringify(name.slice(0, 250))}; ${suggest(name, known)}`,
  );
}

export function definitionOf(job: Job, task: TaskRun): Task {
  const origin = originOf(task);
  const definition = taskNamed(job, origin);
  if (!definition) throw new Error(`the job has no task ${origin}`);
  return definition;
}

export function isAsking({ approval, cancelled }: TaskRun): boolean {
  return approval?.askedAt !== undefined && !approval.decision && !cancelled;
}

/** Whether it has no result yet. */
export function isOpen(task: TaskRun): boolean {
  const last = task.attempts[task.attempts.length - 1];
  return task.blocked === true || task.dueAt !== undefined || (last ? !last.end : isAsking(task));
}

/** In a run of one task, the run's own mark may be the only one stored. */
export function cancellationOf(run: Run, task: TaskRun): Cancellation | undefined {
  return run.tasks.length === 1 ? run.cancelled : task.cancelled;
}

export interface TaskChange {
  position: number;
  task: TaskRun;
  was: TaskRun | undefined;
}

export function changesOf({ tasks: before }: Run, { tasks: after }: Run): TaskChange[] {
  const changes: TaskChange[] = [];
  for (let position = 0; position < after.length; position++) {
    const task = after[position];
    const was = before[position];
    if (task !== was && task) changes.push({ position, task, was });
  }
  return changes;
}

/** The attempts that ended with this change. */
export function newlyEnded({ task, was }: TaskChange): Attempt[] {
  return task.attempts.filter(({ end }, index) => end && !was?.attempts[index]?.end);
}
