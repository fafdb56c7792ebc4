import type { Usage } from "../../contracts/usage.ts";
import { formatDuration } from "../../formats/duration.ts";
import { formatBytes } from "../../formats/quantity.ts";
import type { RunEvent } from "../../jobs/run/machine.ts";
import type { Attempt, Run } from "../../jobs/run/state.ts";
import { attemptStanding, runStanding } from "../../jobs/run/status.ts";

/** What is worth saying about one change of a run. */
export function describeChange(before: Run, after: Run, event: RunEvent): string[] {
  if (after.cancelled && !before.cancelled)
    return [`${after.cancelled.reason}; stopping (Ctrl-C again leaves at once)`];
  if (!("attempt" in event)) return [];
  const find = (run: Run): Attempt | undefined =>
    run.tasks.flatMap(({ attempts }) => attempts).find(({ id }) => id === event.attempt);
  const [was, attempt] = [find(before), find(after)];
  const task = after.tasks.find(({ attempts }) => attempt && attempts.includes(attempt));
  if (!attempt || !task || was?.end) return [];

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
  if (event.type === "placed" && task.environments.length > 1) return [`running in ${event.environment}`];
  if (attempt.reason === undefined || attempt.reason === was?.reason) return [];
  return [attempt.startedAt === undefined ? `waiting: ${attempt.reason}` : attempt.reason];
}

export function describeEnd(run: Run, now: number): string {
  const { status, reason } = runStanding(run);
  const last = run.tasks.flatMap(({ attempts }) => attempts).at(-1);
  const where = last?.end?.result.node ? ` on ${last.end.result.node}` : "";
  const verdict = `${run.job} ${status}${last ? ` after ${formatDuration(now - run.createdAt)}${where}` : ""}`;
  const used =
    last?.end && (last.startedAt !== undefined || status === "succeeded")
      ? ` (${describeUsage(last.end.usage)})`
      : "";
  return `${verdict}${used}${reason ? `: ${reason}` : ""}`;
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
