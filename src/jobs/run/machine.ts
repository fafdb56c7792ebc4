// The life of a run, with no clock and no input or output.
import { isDeepStrictEqual } from "node:util";
import type { AttemptResult, Outcome, Resources, Stage } from "../../contracts/attempt.ts";
import type { Json } from "../../contracts/json.ts";
import { formatDuration } from "../../formats/duration.ts";
import { changeFiles, explainByFiles } from "../files/outcome.ts";
import type { AttemptFiles, Checkout } from "../files/state.ts";
import { isStopping } from "./activities.ts";
import { attemptId, positionOf } from "./id.ts";
import { copyOf, outlineOf } from "./outline.ts";
import { type Move, progress } from "./progression.ts";
import {
  type Attempt,
  cancellationOf,
  type Decision,
  type Ending,
  isAsking,
  isOpen,
  type Run,
  type TaskRun,
} from "./state.ts";

// Such attempts did no harm, so they use up no retry. Only a node that turns away every Pod gets this far.
const MOST_NEVER_STARTED = 5;
// Less than this is the usual delay of news, and the rounding of a cluster's times.
const UNSEEN_MS = 2500;

export type AttemptEvent =
  | { type: "placed"; environment: string; ref: Json; resources?: Resources }
  | { type: "waiting"; reason: string; stage?: Stage }
  | { type: "running"; reason?: string }
  | { type: "stepStarted"; index: number; name: string }
  | { type: "stepEnded"; index: number; exitCode: number }
  | { type: "files"; change: AttemptFiles }
  | { type: "overdue" }
  | ({ type: "ended" } & Ending)
  | { type: "removed" };

type TaskEvent =
  | { type: "skip"; reason: string }
  | { type: "ask"; message?: string }
  | { type: "decided"; decision: Decision }
  | { type: "due" };

export type RunEvent =
  | { type: "begin" }
  | { type: "cancel"; reason: string }
  | { type: "checkedOut"; checkout: Checkout }
  | (TaskEvent & { task: string })
  | (AttemptEvent & { attempt: string });

/** An event that comes too late, or twice, changes nothing. Only the tasks that change are copied. */
export function advance(before: Run, event: RunEvent, now: number): Run {
  const run = copyOf(before);
  const positionByName = (name: string): number => outlineOf(run).positions.get(name) ?? -1;
  const edit = (position: number, change: (task: TaskRun) => void): TaskRun | undefined => {
    const was = run.tasks[position];
    if (!was) return undefined;
    const task = structuredClone(was);
    change(task);
    return isDeepStrictEqual(task, was) ? undefined : (run.tasks[position] = task);
  };

  if (event.type === "checkedOut") {
    const { checkouts = [] } = run;
    const isKnown = checkouts.some(
      ({ repo, ref }) => repo === event.checkout.repo && ref === event.checkout.ref,
    );
    return isKnown ? before : { ...run, checkouts: [...checkouts, event.checkout] };
  }
  if (event.type === "cancel") {
    if (run.cancelled || !run.tasks.some(isOpen)) return before;
    run.cancelled = { at: now, reason: event.reason };
    for (const [position, task] of run.tasks.entries())
      if (isOpen(task)) edit(position, (copy) => cancel(run, copy, event.reason, now));
    return run;
  }
  const apply = (move: Move): void =>
    void edit(positionByName(move.task.name), (task) => carryOut(run, task, move, now));
  if (event.type === "begin") {
    progress(run, apply);
    return run;
  }
  const position = "task" in event ? positionByName(event.task) : positionOf(event.attempt);
  const task = edit(position, (copy) => {
    if ("task" in event) return advanceTask({ run, task: copy, now }, position, event);
    const attempt = copy.attempts.find(({ id }) => id === event.attempt);
    if (attempt?.end && event.type === "removed") attempt.removed = true;
    if (attempt && !attempt.end) advanceAttempt({ run, task: copy, attempt, now }, event);
  });
  if (!task) return before;
  if (!isOpen(task) && event.type !== "removed") progress(run, apply, task);
  return run;
}

interface Moment {
  run: Run;
  task: TaskRun;
  attempt: Attempt;
  now: number;
}

function carryOut(run: Run, task: TaskRun, move: Move, now: number): void {
  if (move.type === "cancel") return cancel(run, task, move.reason, now);
  delete task.blocked;
  task.afterFailure = move.afterFailure;
  if (move.type === "skip") task.skipped = move.reason;
  else task.dueAt = now;
}

function cancel(run: Run, task: TaskRun, reason: string, now: number): void {
  task.cancelled ??= { at: now, reason };
  delete task.blocked;
  delete task.dueAt;
  for (const attempt of task.attempts) endIfUnplaced({ run, task, attempt, now });
}

function advanceTask({ run, task, now }: Omit<Moment, "attempt">, position: number, event: TaskEvent): void {
  const { approval } = task;
  if (event.type === "decided") {
    if (!approval || !isAsking(task)) return;
    approval.decision = event.decision;
    if (event.decision.verdict === "approved" && task.environments.length > 0) task.dueAt = now;
    return;
  }
  if (task.dueAt === undefined) return;
  const mustAsk = approval !== undefined && !approval.decision;
  const number = task.attempts.length + 1;
  if (event.type === "skip" && number === 1) task.skipped = event.reason;
  else if (event.type === "ask" && mustAsk) Object.assign(approval, { askedAt: now, message: event.message });
  else if (event.type === "due" && !mustAsk)
    task.attempts.push({ id: attemptId(run.id, position, number), number, createdAt: now, steps: [] });
  else return;
  delete task.dueAt;
}

function takePlaceInLog({ run, attempt }: Omit<Moment, "task" | "now">): void {
  if (run.tasks.length === 1 || attempt.order !== undefined) return;
  attempt.order = run.ordered ?? 0;
  run.ordered = attempt.order + 1;
}

function advanceAttempt(moment: Moment, event: AttemptEvent): void {
  const { attempt, now } = moment;
  switch (event.type) {
    case "placed":
      attempt.placed ??= { environment: event.environment, ref: event.ref };
      if (event.resources) attempt.resources ??= event.resources;
      enterStage(moment, "start");
      delete attempt.reason;
      return;
    case "waiting":
      if (attempt.startedAt !== undefined) return;
      attempt.reason = event.reason;
      if (event.stage) enterStage(moment, event.stage);
      return;
    case "running":
      attempt.startedAt ??= now;
      takePlaceInLog(moment);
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
    case "files":
      if (attempt.startedAt === undefined) advanceAttempt(moment, { type: "running" });
      attempt.files = changeFiles(attempt.files, event.change);
      return;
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

/** Only the first time counts, which bounds the list. */
function enterStage({ attempt, now }: Moment, stage: Stage | "start"): void {
  attempt.stages ??= [];
  if (!attempt.stages.some((known) => known.stage === stage)) attempt.stages.push({ stage, at: now });
}

/** Whatever a create in flight leaves behind is held back for good, since its ref is never stored. */
function endIfUnplaced(moment: Moment): void {
  if (!moment.attempt.placed && !moment.attempt.end)
    end(moment, { result: { outcome: { type: "stopped" } }, usage: {} });
}

function end({ run, task, attempt, now }: Moment, told: Ending): void {
  // Stopping may remove an attempt. A server that takes over then finds it gone, and cannot know why.
  const isStopped = told.result.outcome.type === "lost" && isStopping(run, task, attempt);
  const ending: Ending = isStopped
    ? { ...told, result: { ...told.result, outcome: { type: "stopped" } } }
    : told;
  const { result, usage, logProblem, outputs, fault } = cancellationOf(run, task)
    ? ending
    : explainByFiles(ending, attempt.files);
  attempt.end = {
    at: now,
    result: attribute(run, task, attempt, result),
    usage: { ...usage },
    logProblem,
    outputs,
    fault,
  };
  takePlaceInLog({ run, attempt });
  delete attempt.reason;
  if (result.ranMs !== undefined) correctTimes(attempt, attempt.end, result.ranMs);
  if (cancellationOf(run, task) || !mayRetry(task, attempt.end.result.outcome)) return;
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
  if (result.outcome.type !== "stopped" || cancellationOf(run, task)) return result;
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
