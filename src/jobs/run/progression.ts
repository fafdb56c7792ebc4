// Which of a run's tasks may begin, and which never will, given those that have ended.
import { groupBy, remember } from "../../formats/maps.ts";
import { isOpen, originOf, type Run, type TaskRun } from "./state.ts";
import { taskStanding, worstOf } from "./status.ts";

/** What becomes of a task that has not had its turn, or that fail-fast cuts short. */
export type Move = { task: TaskRun } & (
  | { type: "release"; afterFailure?: string }
  | { type: "skip"; reason: string; afterFailure?: string }
  | { type: "cancel"; reason: string }
);

interface Result {
  status: ReturnType<typeof worstOf>;
  /** The task that failed: this one, or one before it. */
  failure?: string;
}

/**
 * One pass is enough, since each task comes after those that it needs. `apply` carries a move out and gives the
 * task as it then is.
 */
export function progress(run: Run, apply: (move: Move) => TaskRun): void {
  const ended = new Map<string, TaskRun[]>();
  const results = new Map<string, Result>();
  const resultOf = (name: string): Result =>
    remember(results, name, () => {
      const tasks = ended.get(name) ?? [];
      const status = worstOf(run, tasks);
      const failure = status === "failed" ? name : tasks.find((task) => task.afterFailure)?.afterFailure;
      return { status, failure };
    });

  for (const [name, siblings] of groupBy(run.tasks, originOf)) {
    let tasks = siblings;
    if (tasks.some(isOpen)) {
      const { needs = [] } = tasks[0] ?? {};
      if (!needs.every((need) => ended.has(need))) continue;
      const moves = movesOf(run, tasks, () => needs.map((need) => ({ name: need, ...resultOf(need) })));
      const moved = new Map(moves.map((move) => [move.task, apply(move)]));
      tasks = tasks.map((task) => moved.get(task) ?? task);
    }
    if (!tasks.some(isOpen)) ended.set(name, tasks);
  }
}

/** For the combinations of one task, all of whose needs have ended. */
function movesOf(run: Run, tasks: TaskRun[], readNeeds: () => (Result & { name: string })[]): Move[] {
  const { when = "success", matrix } = tasks[0] ?? {};
  const open = tasks.filter(isOpen);
  const failed =
    matrix?.failFast && tasks.find((task) => !isOpen(task) && taskStanding(run, task).status === "failed");
  if (failed)
    return open
      .filter((task) => !task.cancelled)
      .map((task) => ({ type: "cancel", task, reason: `${failed.name} failed` }));

  const blocked = open.filter((task) => task.blocked);
  if (blocked.length === 0) return [];
  const needs = readNeeds();
  const afterFailure = needs.find(({ failure }) => failure !== undefined)?.failure;
  const reason = obstacleTo(when, afterFailure, needs);
  if (reason !== undefined) return blocked.map((task) => ({ type: "skip", task, reason, afterFailure }));
  const room = (matrix?.maxParallel ?? Infinity) - (open.length - blocked.length);
  return blocked.slice(0, room).map((task) => ({ type: "release", task, afterFailure }));
}

function obstacleTo(
  when: TaskRun["when"],
  failure: string | undefined,
  needs: (Result & { name: string })[],
): string | undefined {
  if (when === "always") return undefined;
  if (when === "failure") return failure === undefined ? "no task before it failed" : undefined;
  if (failure !== undefined) return `${failure} failed`;
  const unmet = needs.find(({ status }) => status !== "succeeded");
  return unmet && `${unmet.name} was ${unmet.status}`;
}
