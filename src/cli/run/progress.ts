import type { Usage } from "../../contracts/usage.ts";
import { formatDuration } from "../../formats/duration.ts";
import { groupBy } from "../../formats/maps.ts";
import { formatBytes } from "../../formats/quantity.ts";
import {
  type Attempt,
  changesOf,
  isOpen,
  type Run,
  type TaskChange,
  type TaskRun,
} from "../../jobs/run/state.ts";
import { attemptStanding, runStanding, taskStanding } from "../../jobs/run/status.ts";
import { labelOf } from "./run-printer.ts";

/** What is worth saying about one change of a run. */
export function describeChange(before: Run, after: Run): string[] {
  const lines = changesOf(before, after).flatMap((change) =>
    describeTask(after, change).map((line) => `${labelOf(after, change.task.name)}${line}`),
  );
  for (const { repo, ref, commit } of after.checkouts?.slice(before.checkouts?.length) ?? [])
    lines.push(`checked out ${repo} at ${ref}: ${commit}`);
  if (!after.cancelled || before.cancelled) return lines;
  return [`${after.cancelled.reason}; stopping (Ctrl-C again leaves at once)`, ...lines];
}

function describeTask(run: Run, { task, was }: TaskChange): string[] {
  const lines = task.attempts.flatMap((attempt, index) =>
    describeAttempt(task, attempt, was?.attempts[index]),
  );
  const hasJustEnded = !isOpen(task) && (!was || isOpen(was));
  if (run.tasks.length === 1 || run.cancelled || !hasJustEnded) return lines;
  const { status, reason } = taskStanding(run, task);
  return [
    ...lines,
    `${status}${describeWork(task, Date.now() - (task.attempts[0]?.createdAt ?? 0), status)}${reason ? `: ${reason}` : ""}`,
  ];
}

function describeAttempt(task: TaskRun, attempt: Attempt, was: Attempt | undefined): string[] {
  if (was?.end) return [];
  if (attempt.end) {
    const { result, usage } = attempt.end;
    const lines = [...(result.warnings ?? []), ...(usage.problem ? [usage.problem] : [])].map(
      (text) => `warning: ${text}`,
    );
    if (task.dueAt === undefined) return lines;
    const pause = formatDuration(Math.max(0, Math.round((task.dueAt - Date.now()) / 100) * 100));
    return [
      ...lines,
      `attempt ${attempt.number}: ${attemptStanding(attempt).reason}; trying again in ${pause}`,
    ];
  }
  const caches = (attempt.files?.caches ?? []).flatMap(({ status }, index) =>
    status === was?.files?.caches?.[index]?.status ? [] : [`cache ${status}`],
  );
  if (caches.length > 0) return caches;
  if (attempt.placed && !was?.placed && task.environments.length > 1)
    return [`running in ${attempt.placed.environment}`];
  if (attempt.reason === undefined || attempt.reason === was?.reason) return [];
  return [attempt.startedAt === undefined ? `waiting: ${attempt.reason}` : attempt.reason];
}

export function describeEnd(run: Run, now: number): string {
  const { status, reason } = runStanding(run);
  const [only] = run.tasks;
  const counts = [...groupBy(run.tasks, (task) => taskStanding(run, task).status)].map(
    ([ending, tasks]) => `${tasks.length} ${ending}`,
  );
  const work =
    only && run.tasks.length === 1
      ? describeWork(only, now - run.createdAt, status)
      : ` after ${formatDuration(now - run.createdAt)} (tasks: ${counts.join(", ")})`;
  return `${run.job} ${status}${work}${reason ? `: ${reason}` : ""}`;
}

function describeWork({ attempts }: TaskRun, tookMs: number, status: string): string {
  const last = attempts.at(-1);
  if (!last) return "";
  const where = last.end?.result.node ? ` on ${last.end.result.node}` : "";
  const hasRun = last.startedAt !== undefined || status === "succeeded";
  return ` after ${formatDuration(tookMs)}${where}${last.end && hasRun ? ` (${describeUsage(last.end.usage)})` : ""}`;
}

function describeUsage({ cpuSeconds, peakMemoryBytes, peakIsSampled }: Usage): string {
  const cpu =
    cpuSeconds === undefined
      ? "unknown"
      : cpuSeconds < 0.01
        ? "under 10ms"
        : formatDuration(cpuSeconds * 1000);
  const memory =
    peakMemoryBytes === undefined
      ? "unknown"
      : `${peakIsSampled ? "at least " : ""}${formatBytes(peakMemoryBytes)}`;
  return `CPU time ${cpu}, peak memory ${memory}`;
}
