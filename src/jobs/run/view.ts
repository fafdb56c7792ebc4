// A run as programs outside see it. Unlike the stored state, this shape is a promise.
import type { Outcome } from "../../contracts/attempt.ts";
import type { Usage } from "../../contracts/usage.ts";
import { timeOrNull } from "../../formats/time.ts";
import type { Attempt, Run } from "./state.ts";
import { attemptStanding, endedAtOf, runStanding, type Standing, taskStanding } from "./status.ts";

interface StandingView {
  status: Standing["status"];
  reason: string | null;
  exitCode: number | null;
}

interface AttemptView extends StandingView {
  number: number;
  outcome: Outcome["type"] | null;
  environment: string | null;
  node: string | null;
  createdAt: string | null;
  startedAt: string | null;
  endedAt: string | null;
  warnings: string[];
  /** `number` counts from 1 among the steps that `if` left in. */
  steps: {
    number: number;
    name: string;
    exitCode: number | null;
    startedAt: string | null;
    endedAt: string | null;
  }[];
  /** `null` is unknown. */
  usage: {
    cpuSeconds: number | null;
    peakMemoryBytes: number | null;
    peakIsSampled: boolean;
    series: {
      source: string;
      samples: { at: string | null; cores: number | null; memoryBytes: number | null }[];
    } | null;
  };
}

export interface RunView extends StandingView {
  id: string;
  job: string;
  params: Record<string, string>;
  scheduledAt: string | null;
  createdAt: string | null;
  startedAt: string | null;
  endedAt: string | null;
  tasks: (StandingView & { name: string; attempts: AttemptView[] })[];
}

export function viewRun(run: Run): RunView {
  return {
    id: run.id,
    job: run.job,
    ...viewStanding(runStanding(run)),
    params: run.params,
    scheduledAt: timeOrNull(run.scheduledAt),
    createdAt: timeOrNull(run.createdAt),
    startedAt: timeOrNull(
      run.tasks.flatMap(({ attempts }) => attempts).find(({ startedAt }) => startedAt !== undefined)
        ?.startedAt,
    ),
    endedAt: timeOrNull(endedAtOf(run)),
    tasks: run.tasks.map((task) => ({
      name: task.name,
      ...viewStanding(taskStanding(run, task)),
      attempts: task.attempts.map(viewAttempt),
    })),
  };
}

function viewAttempt(attempt: Attempt): AttemptView {
  const { result, usage = {}, logProblem } = attempt.end ?? {};
  return {
    number: attempt.number,
    ...viewStanding(attemptStanding(attempt)),
    outcome: result?.outcome.type ?? null,
    environment: attempt.placed?.environment ?? null,
    node: result?.node ?? null,
    createdAt: timeOrNull(attempt.createdAt),
    startedAt: timeOrNull(attempt.startedAt),
    endedAt: timeOrNull(attempt.end?.at),
    warnings: [...(result?.warnings ?? []), usage.problem ?? [], logProblem ?? []].flat(),
    steps: attempt.steps.map(({ index, name, exitCode = null, startedAt, endedAt }) => ({
      number: index + 1,
      name,
      exitCode,
      startedAt: timeOrNull(startedAt),
      endedAt: timeOrNull(endedAt),
    })),
    usage: viewUsage(usage),
  };
}

export function viewUsage({
  cpuSeconds,
  peakMemoryBytes,
  peakIsSampled = false,
  series,
}: Usage): AttemptView["usage"] {
  const samples = (series?.samples ?? []).map(({ at, cores = null, memoryBytes = null }) => ({
    at: timeOrNull(at),
    cores,
    memoryBytes,
  }));
  return {
    cpuSeconds: cpuSeconds ?? null,
    peakMemoryBytes: peakMemoryBytes ?? null,
    peakIsSampled,
    series: series ? { source: series.source, samples } : null,
  };
}

function viewStanding({ status, reason, exitCode }: Standing): StandingView {
  return { status, reason: reason ?? null, exitCode: exitCode ?? null };
}
