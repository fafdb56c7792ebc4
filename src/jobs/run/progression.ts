// Which of a run's tasks may begin, and which never will, given those that have ended.
import { remember } from "../../formats/maps.ts";
import { type Origin, outlineOf } from "./outline.ts";
import { isOpen, originOf, type Run, type TaskRun } from "./state.ts";
import { taskStanding, worstOf } from "./status.ts";

/** What becomes of a task that has not had its turn, or that fail-fast cuts short. */
export type Move = { task: TaskRun } & (
  | { type: "release"; afterFailure?: string }
  | { type: "skip"; reason: string; afterFailure?: string }
  | { type: "cancel"; reason: string }
);

interface Result {
  name: string;
  status: ReturnType<typeof worstOf>;
  /** The task that failed: this one, or one before it. */
  failure?: string;
}

/**
 * Looks at what follows from the end of one task, or without one, at the whole run. `apply` carries a move out, in
 * `run` itself.
 */
export function progress(run: Run, apply: (move: Move) => void, ended?: TaskRun): void {
  const { origins } = outlineOf(run);
  const tasksOf = ({ positions }: Origin): TaskRun[] =>
    positions.map((position) => run.tasks[position] as TaskRun);
  // Tasks tend to end in their order, so one that is open is soonest found from behind.
  const isUnfinished = ({ positions }: Origin): boolean =>
    positions.findLast((position) => isOpen(run.tasks[position] as TaskRun)) !== undefined;
  const results = new Map<Origin, Result>();
  const resultOf = (origin: Origin): Result =>
    remember(results, origin, () => {
      const [{ name }, tasks] = [origin, tasksOf(origin)];
      const status = worstOf(run, tasks);
      const failure = status === "failed" ? name : tasks.find((task) => task.afterFailure)?.afterFailure;
      return { name, status, failure };
    });

  const own = ended && origins.get(originOf(ended));
  const failed = ended?.matrix?.failFast && taskStanding(run, ended).status === "failed" ? ended : undefined;
  // It grows while it is walked, and one that has been looked at may come again.
  const waiting = new Set(own ? [own] : origins.values());
  for (const origin of waiting) {
    waiting.delete(origin);
    if (origin.needs.findLast(isUnfinished)) continue;
    const open = tasksOf(origin).filter(isOpen);
    const moves =
      origin === own && failed ? cancelsOf(open, failed) : movesOf(open, () => origin.needs.map(resultOf));
    for (const move of moves) apply(move);
    if ((origin === own || moves.length > 0) && !isUnfinished(origin))
      for (const follower of origin.followers) waiting.add(follower);
  }
}

function cancelsOf(open: TaskRun[], failed: TaskRun): Move[] {
  return open
    .filter((task) => !task.cancelled)
    .map((task) => ({ type: "cancel", task, reason: `${failed.name} failed` }));
}

/** For the open combinations of one task, all of whose needs have ended. */
function movesOf(open: TaskRun[], readNeeds: () => Result[]): Move[] {
  const { when = "success", matrix } = open[0] ?? {};
  const blocked = open.filter((task) => task.blocked);
  if (blocked.length === 0) return [];
  const needs = readNeeds();
  const afterFailure = needs.find(({ failure }) => failure !== undefined)?.failure;
  const reason = obstacleTo(when, afterFailure, needs);
  if (reason !== undefined) return blocked.map((task) => ({ type: "skip", task, reason, afterFailure }));
  const room = (matrix?.maxParallel ?? Infinity) - (open.length - blocked.length);
  return blocked.slice(0, room).map((task) => ({ type: "release", task, afterFailure }));
}

function obstacleTo(when: TaskRun["when"], failure: string | undefined, needs: Result[]): string | undefined {
  if (when === "always") return undefined;
  if (when === "failure") return failure === undefined ? "no task before it failed" : undefined;
  if (failure !== undefined) return `${failure} failed`;
  const unmet = needs.find(({ status }) => status !== "succeeded");
  return unmet && `${unmet.name} was ${unmet.status}`;
}
