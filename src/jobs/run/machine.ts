// The life of a run, with no clock and no input or output. What should be going on follows from the state
// alone, so whoever loads a stored run carries on exactly where its last owner was.
import type { AttemptResult, Outcome } from "../../contracts/attempt.ts";
import type { Json } from "../../contracts/json.ts";
import type { Usage } from "../../contracts/usage.ts";
import { formatDuration } from "../../formats/duration.ts";
import type { Attempt, Run, TaskRun } from "./state.ts";

// Such attempts did no harm, so they use up no retry. Only a node that turns away every Pod gets this far.
const MOST_NEVER_STARTED = 5;
// Less than this is the usual delay of news, and the rounding of a cluster's times.
const UNSEEN_MS = 2500;

export type AttemptEvent =
  | { type: "placed"; environment: string; ref: Json }
  | { type: "waiting"; reason: string }
  | { type: "running"; reason?: string }
  | { type: "stepStarted"; index: number; name: string }
  | { type: "stepEnded"; index: number; exitCode: number }
  | { type: "overdue" }
  | { type: "ended"; result: AttemptResult; usage: Usage; logProblem?: string }
  | { type: "removed" };

export type RunEvent =
  { type: "cancel"; reason: string } | { type: "due"; task: string } | (AttemptEvent & { attempt: string });

export type Activity =
  | { type: "awaitTurn"; task: TaskRun; at: number }
  | { type: "awaitStart"; task: TaskRun; attempt: Attempt; at: number }
  | { type: "place" | "follow" | "stop" | "remove"; task: TaskRun; attempt: Attempt };

export function activitiesOf(run: Run): Activity[] {
  return run.tasks.flatMap((task): Activity[] => [
    ...(task.dueAt === undefined ? [] : [{ type: "awaitTurn", task, at: task.dueAt } as const]),
    ...task.attempts.flatMap((attempt) => attemptActivities(run, task, attempt)),
  ]);
}

function attemptActivities(run: Run, task: TaskRun, attempt: Attempt): Activity[] {
  const about = { task, attempt };
  if (attempt.end) return attempt.placed && !attempt.removed ? [{ type: "remove", ...about }] : [];
  const main: Activity = { type: attempt.placed ? "follow" : "place", ...about };
  if (isStopping(run, attempt)) return [main, { type: "stop", ...about }];
  if (attempt.startedAt !== undefined) return [main];
  return [main, { type: "awaitStart", ...about, at: attempt.createdAt + task.startTimeoutMs }];
}

export function isStopping(run: Run, attempt: Attempt): boolean {
  return run.cancelled !== undefined || attempt.overdue !== undefined;
}

/** An event that comes too late, or twice, changes nothing. */
export function advance(before: Run, event: RunEvent, now: number): Run {
  const run = structuredClone(before);
  if (event.type === "cancel") cancel(run, event.reason, now);
  for (const [index, task] of run.tasks.entries()) {
    if (event.type === "due" && event.task === task.name && task.dueAt !== undefined) {
      const number = task.attempts.length + 1;
      task.attempts.push({ id: `${run.id}-${index + 1}-${number}`, number, createdAt: now, steps: [] });
      delete task.dueAt;
    }
    if (!("attempt" in event)) continue;
    const attempt = task.attempts.find(({ id }) => id === event.attempt);
    if (attempt?.end && event.type === "removed") attempt.removed = true;
    if (attempt && !attempt.end) advanceAttempt({ run, task, attempt, now }, event);
  }
  return run;
}

interface Moment {
  run: Run;
  task: TaskRun;
  attempt: Attempt;
  now: number;
}

function cancel(run: Run, reason: string, now: number): void {
  const isOpen = (task: TaskRun): boolean =>
    task.dueAt !== undefined || task.attempts.some(({ end }) => !end);
  if (run.cancelled || !run.tasks.some(isOpen)) return;
  run.cancelled = { at: now, reason };
  for (const task of run.tasks) {
    delete task.dueAt;
    for (const attempt of task.attempts) endIfUnplaced({ run, task, attempt, now });
  }
}

function advanceAttempt(moment: Moment, event: AttemptEvent): void {
  const { attempt, now } = moment;
  switch (event.type) {
    case "placed":
      attempt.placed ??= { environment: event.environment, ref: event.ref };
      delete attempt.reason;
      return;
    case "waiting":
      if (attempt.startedAt === undefined) attempt.reason = event.reason;
      return;
    case "running":
      attempt.startedAt ??= now;
      attempt.reason = event.reason;
      return;
    case "stepStarted":
      if (attempt.startedAt === undefined) advanceAttempt(moment, { type: "running" });
      if (attempt.steps.some(({ index }) => index === event.index)) return;
      attempt.steps.push({ index: event.index, name: event.name, startedAt: now });
      return;
    case "stepEnded": {
      const step = attempt.steps.find(({ index, endedAt }) => index === event.index && endedAt === undefined);
      if (step) Object.assign(step, { endedAt: now, exitCode: event.exitCode });
      return;
    }
    case "overdue":
      if (attempt.startedAt !== undefined) return;
      attempt.overdue ??= attempt.reason ?? "the environment gave no reason";
      endIfUnplaced(moment);
      return;
    case "ended":
      end(moment, event);
      return;
    case "removed":
  }
}

/** Whatever a create in flight leaves behind is held back for good, since its ref is never stored. */
function endIfUnplaced(moment: Moment): void {
  if (!moment.attempt.placed && !moment.attempt.end)
    end(moment, { result: { outcome: { type: "stopped" } }, usage: {} });
}

function end(
  { run, task, attempt, now }: Moment,
  { result, usage, logProblem }: Omit<Extract<AttemptEvent, { type: "ended" }>, "type">,
): void {
  attempt.end = { at: now, result: attribute(run, task, attempt, result), usage, logProblem };
  delete attempt.reason;
  if (result.ranMs !== undefined) correctTimes(attempt, attempt.end, result.ranMs);
  if (run.cancelled || !mayRetry(task, attempt.end.result.outcome)) return;
  const { delayMs, factor, maxMs } = task.backoff;
  task.dueAt = now + Math.round(Math.min(delayMs * factor ** (attempt.number - 1), maxMs));
}

/** The time for which nobody was watching, as while the server was down, is not the attempt's. */
function correctTimes(attempt: Attempt, ending: { at: number }, ranMs: number): void {
  if (attempt.startedAt !== undefined && Math.abs(ending.at - attempt.startedAt - ranMs) <= UNSEEN_MS) return;
  const startedAt = Math.max(attempt.createdAt, Math.min(attempt.startedAt ?? Infinity, ending.at - ranMs));
  attempt.startedAt = startedAt;
  ending.at = Math.min(ending.at, startedAt + ranMs);
  for (const step of attempt.steps) {
    step.startedAt = Math.min(step.startedAt, ending.at);
    step.endedAt &&= Math.min(step.endedAt, ending.at);
  }
}

/** A runner knows that an attempt was stopped, but not why. */
function attribute(run: Run, task: TaskRun, attempt: Attempt, result: AttemptResult): AttemptResult {
  if (result.outcome.type !== "stopped" || run.cancelled) return result;
  if (attempt.overdue === undefined) {
    return { ...result, outcome: { type: "lost", neverStarted: false }, message: "someone else stopped it" };
  }
  const message = `it had not begun after its startTimeout of ${formatDuration(task.startTimeoutMs)}: ${attempt.overdue}`;
  return { ...result, outcome: { type: "startFailed" }, message };
}

type Allowance = "retries" | "retriesIfLost" | "neverStarted";

function allowanceFor(outcome: Outcome | undefined): Allowance | undefined {
  if (outcome?.type === "lost") return outcome.neverStarted ? "neverStarted" : "retriesIfLost";
  const failed = outcome?.type === "timedOut" || (outcome?.type === "exited" && outcome.exitCode !== 0);
  return failed ? "retries" : undefined;
}

function mayRetry(task: TaskRun, outcome: Outcome): boolean {
  const allowance = allowanceFor(outcome);
  if (!allowance) return false;
  const used = task.attempts.filter(
    (attempt) => allowanceFor(attempt.end?.result.outcome) === allowance,
  ).length;
  return used <= (allowance === "neverStarted" ? MOST_NEVER_STARTED : task[allowance]);
}
