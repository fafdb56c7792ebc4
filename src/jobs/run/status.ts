import type { Attempt, Run, TaskRun } from "./state.ts";

const EXIT_TIMED_OUT = 124;
const EXIT_ENVIRONMENT = 125;
export const EXIT_CANCELLED = 130;

export const UNFINISHED = ["queued", "starting", "running", "waiting"];

export interface Standing {
  status: "queued" | "starting" | "running" | "succeeded" | "failed" | "cancelled" | "skipped";
  reason?: string;
  /** Present once it has ended. */
  exitCode?: number;
}

// A run is as far as its least advanced task, and as bad as its worst.
const RANKING: Standing["status"][] = [
  "running",
  "starting",
  "queued",
  "cancelled",
  "failed",
  "succeeded",
  "skipped",
];

export function runStanding(run: Run): Standing {
  const standings = run.tasks.map((task) => taskStanding(run, task));
  return standings.reduce((first, next) =>
    RANKING.indexOf(next.status) < RANKING.indexOf(first.status) ? next : first,
  );
}

/** Absent until the run has its result. */
export function endedAtOf(run: Run): number | undefined {
  if (runStanding(run).exitCode === undefined) return undefined;
  const ends = run.tasks.flatMap(({ attempts }) => attempts.map(({ end }) => end?.at ?? 0));
  return Math.max(run.createdAt, run.cancelled?.at ?? 0, ...ends);
}

export function taskStanding(run: Run, task: TaskRun): Standing {
  const last = task.attempts.at(-1);
  if (task.skipped !== undefined) return { status: "skipped", reason: task.skipped, exitCode: 0 };
  if (last && task.dueAt !== undefined) {
    return { status: "queued", reason: `waiting to retry: ${attemptStanding(last).reason}` };
  }
  if (!run.cancelled) return last ? attemptStanding(last) : { status: "queued" };
  if (last && !last.end) return { ...attemptStanding(last), reason: `stopping: ${run.cancelled.reason}` };
  return { status: "cancelled", reason: run.cancelled.reason, exitCode: EXIT_CANCELLED };
}

export function attemptStanding({ end, reason, startedAt, steps }: Attempt): Standing {
  if (!end) return { status: startedAt === undefined ? "starting" : "running", reason };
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
  if (outcome.exitCode === 0) return { status: "succeeded", exitCode: 0 };
  const name = steps.find(({ index }) => index === outcome.step)?.name;
  return failed(
    outcome.exitCode,
    `${name === undefined ? "" : `step "${name}" `}exited with code ${outcome.exitCode}`,
  );
}
