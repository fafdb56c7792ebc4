// What should be going on follows from the state alone, so whoever loads a stored run carries on exactly where its
// last owner was.
import { type Attempt, cancellationOf, isAsking, type Run, type TaskRun } from "./state.ts";

export type Activity =
  | { type: "awaitTurn"; task: TaskRun; at: number }
  | { type: "awaitDecision"; task: TaskRun; until: number }
  | { type: "awaitStart"; task: TaskRun; attempt: Attempt; at: number }
  | { type: "place" | "follow" | "deliver" | "collect" | "stop" | "remove"; task: TaskRun; attempt: Attempt };

export function activitiesOf(run: Run, task: TaskRun): Activity[] {
  const activities = task.attempts.flatMap((attempt) => attemptActivities(run, task, attempt));
  const { askedAt = 0, expiresMs = 0 } = task.approval ?? {};
  if (task.dueAt !== undefined) activities.unshift({ type: "awaitTurn", task, at: task.dueAt });
  if (isAsking(task)) activities.push({ type: "awaitDecision", task, until: askedAt + expiresMs });
  return activities;
}

function attemptActivities(run: Run, task: TaskRun, attempt: Attempt): Activity[] {
  const about = { task, attempt };
  if (attempt.end) return attempt.placed && !attempt.removed ? [{ type: "remove", ...about }] : [];
  const main: Activity = { type: attempt.placed ? "follow" : "place", ...about };
  if (isStopping(run, task, attempt)) return [main, { type: "stop", ...about }];
  const holding = attempt.files?.holding;
  if (holding === "after") return [main, { type: "collect", ...about }];
  if (holding && attempt.steps.length === 0) return [main, { type: "deliver", ...about }];
  if (attempt.startedAt !== undefined) return [main];
  return [main, { type: "awaitStart", ...about, at: attempt.createdAt + task.startTimeoutMs }];
}

export function isStopping(run: Run, task: TaskRun, attempt: Attempt): boolean {
  return (cancellationOf(run, task) ?? attempt.overdue ?? attempt.files?.stuck) !== undefined;
}
