// A run as programs outside see it. Unlike the stored state, this shape is a promise.
import type { Outcome } from "../../contracts/attempt.ts";
import type { Attempt, Run } from "./state.ts";
import { attemptStanding, runStanding, type Standing, taskStanding } from "./status.ts";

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
  steps: { name: string; exitCode: number | null }[];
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
  tasks: (StandingView & { name: string; attempts: AttemptView[] })[];
}

export function viewRun(run: Run): RunView {
  return {
    id: run.id,
    job: run.job,
    ...viewStanding(runStanding(run)),
    params: run.params,
    scheduledAt: time(run.scheduledAt),
    tasks: run.tasks.map((task) => ({
      name: task.name,
      ...viewStanding(taskStanding(run, task)),
      attempts: task.attempts.map(viewAttempt),
    })),
  };
}

function viewAttempt(attempt: Attempt): AttemptView {
  const { result, usage = {} } = attempt.end ?? {};
  const samples = usage.series?.samples.map(({ at, cores = null, memoryBytes = null }) => ({
    at: time(at),
    cores,
    memoryBytes,
  }));
  return {
    number: attempt.number,
    ...viewStanding(attemptStanding(attempt)),
    outcome: result?.outcome.type ?? null,
    environment: attempt.placed?.environment ?? null,
    node: result?.node ?? null,
    createdAt: time(attempt.createdAt),
    startedAt: time(attempt.startedAt),
    endedAt: time(attempt.end?.at),
    warnings: [...(result?.warnings ?? []), ...(usage.problem ? [usage.problem] : [])],
    steps: attempt.steps.map(({ name, exitCode = null }) => ({ name, exitCode })),
    usage: {
      cpuSeconds: usage.cpuSeconds ?? null,
      peakMemoryBytes: usage.peakMemoryBytes ?? null,
      peakIsSampled: usage.peakIsSampled ?? false,
      series: usage.series && samples ? { source: usage.series.source, samples } : null,
    },
  };
}

function viewStanding({ status, reason, exitCode }: Standing): StandingView {
  return { status, reason: reason ?? null, exitCode: exitCode ?? null };
}

function time(epochMs: number | undefined): string | null {
  return epochMs === undefined ? null : new Date(epochMs).toISOString();
}
