import { formatDuration } from "../../formats/duration.ts";
import { formatTime } from "../../formats/time.ts";
import {
  type Approval,
  type Attempt,
  cancellationOf,
  isAsking,
  isOpen,
  type Run,
  type TaskRun,
} from "./state.ts";

const EXIT_FAILED = 1;
const EXIT_TIMED_OUT = 124;
const EXIT_ENVIRONMENT = 125;
export const EXIT_CANCELLED = 130;

export const UNFINISHED = ["queued", "starting", "running", "waiting"];

export interface Standing {
  status: "queued" | "starting" | "running" | "waiting" | "succeeded" | "failed" | "cancelled" | "skipped";
  reason?: string;
  /** Present once it has ended. */
  exitCode?: number;
}

const WORST_FIRST = ["failed", "cancelled", "succeeded", "skipped"] as const;

export function runStanding(run: Run): Standing {
  const [first] = run.tasks;
  if (first && run.tasks.length === 1) return taskStanding(run, first);
  return run.tasks.some(isOpen) ? standingUnderWay(run) : finalStanding(run);
}

/** Whether it goes on by itself, with no other task and no person to wait for. */
export function isBusy(task: TaskRun): boolean {
  return !task.blocked && isOpen(task) && !isAsking(task);
}

/** A graph that has begun is running, also between its tasks, unless only people can move it on. */
function standingUnderWay(run: Run): Standing {
  const asking = run.tasks.find(isAsking);
  const reason = run.cancelled
    ? `stopping: ${run.cancelled.reason}`
    : asking && `${asking.name}: ${taskStanding(run, asking).reason}`;
  if (!run.tasks.some(isBusy)) return { status: "waiting", reason };
  const hasBegun = ({ attempts, approval }: TaskRun): boolean =>
    approval?.decision !== undefined ||
    attempts.some(({ startedAt, end }) => (startedAt ?? end) !== undefined);
  if (run.tasks.some(hasBegun)) return { status: "running", reason };
  const starting = run.tasks.find(({ attempts }) => attempts.length > 0);
  if (!starting) return { status: "queued", reason };
  const waitsFor = taskStanding(run, starting).reason;
  return { status: "starting", reason: reason ?? (waitsFor && `${starting.name}: ${waitsFor}`) };
}

function finalStanding(run: Run): Standing {
  if (run.cancelled) return { status: "cancelled", reason: run.cancelled.reason, exitCode: EXIT_CANCELLED };
  const status = worstOf(run, run.tasks);
  if (status === "succeeded") return { status, exitCode: 0 };
  const alike = run.tasks.filter((task) => taskStanding(run, task).status === status);
  const first = alike.reduce((one, other) => (lastEndOf(other) < lastEndOf(one) ? other : one));
  const standing = taskStanding(run, first);
  if (status === "skipped") return standing;
  const more = alike.length > 1 ? ` (and ${alike.length - 1} more)` : "";
  return { ...standing, reason: `${first.name}${more}: ${standing.reason}` };
}

/** The result of several tasks that have ended, as one. */
export function worstOf(run: Run, tasks: TaskRun[]): (typeof WORST_FIRST)[number] {
  const statuses = new Set(tasks.map((task) => taskStanding(run, task).status));
  return WORST_FIRST.find((status) => statuses.has(status)) ?? "skipped";
}

function lastEndOf({ attempts, approval }: TaskRun): number {
  return attempts.at(-1)?.end?.at ?? approval?.decision?.at ?? 0;
}

/** Absent until the run has its result. */
export function endedAtOf(run: Run): number | undefined {
  if (run.tasks.some(isOpen)) return undefined;
  return Math.max(run.createdAt, run.cancelled?.at ?? 0, ...run.tasks.map(lastEndOf));
}

/** When the first of its attempts began. */
export function startedAtOf({ tasks }: Run): number | undefined {
  const starts = tasks.flatMap(
    ({ attempts }) => attempts.find(({ startedAt }) => startedAt !== undefined)?.startedAt ?? [],
  );
  return starts.length > 0 ? Math.min(...starts) : undefined;
}

export function taskStanding(run: Run, task: TaskRun): Standing {
  const last = task.attempts.at(-1);
  const cancelled = cancellationOf(run, task);
  if (task.skipped !== undefined) return { status: "skipped", reason: task.skipped, exitCode: 0 };
  if (task.kept) return { status: "succeeded", reason: `kept from run ${task.kept.run}`, exitCode: 0 };
  if (task.blocked) return { status: "queued" };
  if (task.dueAt !== undefined)
    return { status: "queued", reason: last && `waiting to retry: ${attemptStanding(last).reason}` };
  if (cancelled && last && !last.end)
    return { ...attemptStanding(last), reason: `stopping: ${cancelled.reason}` };
  if (cancelled) return { status: "cancelled", reason: cancelled.reason, exitCode: EXIT_CANCELLED };
  if (last) return attemptStanding(last);
  return task.approval ? approvalStanding(task.approval) : { status: "queued" };
}

function approvalStanding({ message, askedAt = 0, expiresMs, decision }: Approval): Standing {
  if (!decision) {
    const reason = `waiting for approval until ${formatTime(askedAt + expiresMs)}`;
    return { status: "waiting", reason: message ? `${reason}: ${message}` : reason };
  }
  const { verdict, by, comment } = decision;
  if (verdict === "expired") {
    const reason = `nobody approved it within ${formatDuration(expiresMs)}`;
    return { status: "failed", reason, exitCode: EXIT_TIMED_OUT };
  }
  const reason = `${verdict} by ${by}${comment ? `: ${comment}` : ""}`;
  return verdict === "approved"
    ? { status: "succeeded", reason, exitCode: 0 }
    : { status: "failed", reason, exitCode: EXIT_FAILED };
}

export function attemptStanding({ end, reason, startedAt, steps, files }: Attempt): Standing {
  if (!end)
    return { status: startedAt === undefined ? "starting" : "running", reason: reason ?? transferOf(files) };
  const { outcome, message } = end.result;
  const failed = (exitCode: number, what: string): Standing => ({
    status: "failed",
    reason: message ? `${what}: ${message}` : what,
    exitCode,
  });
  if (outcome.type === "timedOut") return failed(EXIT_TIMED_OUT, "timed out");
  if (outcome.type === "startFailed") return failed(EXIT_ENVIRONMENT, "could not start");
  if (outcome.type === "lost") return failed(EXIT_ENVIRONMENT, "the attempt was lost");
  if (outcome.type === "stopped") return { status: "cancelled", exitCode: EXIT_CANCELLED };
  if (outcome.exitCode === 0 && end.fault !== undefined) return failed(EXIT_FAILED, end.fault);
  if (outcome.exitCode === 0) return { status: "succeeded", exitCode: 0 };
  const name = steps.find(({ index }) => index === outcome.step)?.name;
  return failed(
    outcome.exitCode,
    `${name === undefined ? "" : `step "${name}" `}exited with code ${outcome.exitCode}`,
  );
}

function transferOf({ holding, sent }: Attempt["files"] = {}): string | undefined {
  if (holding === "after") return "its files are being collected";
  return holding && !sent ? "its files are being sent" : undefined;
}
