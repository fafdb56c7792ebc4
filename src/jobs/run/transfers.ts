// What happens during an attempt's two holds. Either part may be cut off at any point and begun again.
import type { Hold } from "../../contracts/attempt.ts";
import type { AttemptHandle } from "../../contracts/env-runner.ts";
import { formatDuration } from "../../formats/duration.ts";
import { errorText } from "../../formats/thrown.ts";
import type { FilePlan } from "../files/plan.ts";
import type { RunFiles } from "../files/run-files.ts";
import type { AttemptFiles } from "../files/state.ts";
import type { Attempt } from "./state.ts";
import type { TaskPlan } from "./task-plan.ts";

// So that a transfer which is too slow is told apart from a server that is gone.
const HOLD_MARGIN = 1.1;

export interface Holding {
  plan: TaskPlan & { files: FilePlan };
  files: RunFiles;
  timeoutMs: number;
  /** As last saved. */
  attempt: Attempt;
  /** Repeats a call while its failure may pass. */
  call: <T>(use: (handle: AttemptHandle) => Promise<T>, signal: AbortSignal) => Promise<T>;
  /** Resolves once it is saved. */
  record: (change: AttemptFiles) => Promise<void>;
  signal: AbortSignal;
}

/** The first hold comes even with nothing to send, so that a missing tar or right is found before the steps run. */
export function holdsOf({ artifacts, caches }: FilePlan, timeoutMs: number): Partial<Record<Hold, number>> {
  const holdMs = Math.ceil(timeoutMs * HOLD_MARGIN);
  return { before: holdMs, ...(artifacts.length + caches.length > 0 && { after: holdMs }) };
}

export async function deliver(holding: Holding): Promise<void> {
  const { plan, files, attempt, record } = holding;
  if (!attempt.files?.sent) {
    const { workingDirectory, image } = plan;
    const change = await inTime(holding, "sending its files", (handle, signal) =>
      files.deliver({ handle, workingDirectory, signal }, plan.files, [attempt.placed?.environment, image]),
    ).catch((error: unknown): AttemptFiles => ({ stuck: { reason: errorText(error) } }));
    if (change.stuck) return await giveUp(holding, change);
    await record(change);
  }
  await release(holding, "before");
}

export async function collect(holding: Holding): Promise<void> {
  const { plan, files, attempt, record } = holding;
  const { workingDirectory, work } = plan;
  if (!attempt.files?.collected) {
    const artifacts = await inTime(holding, "keeping its artifacts", (handle, signal) =>
      files.keepArtifacts({ handle, workingDirectory, signal }, attempt.id, plan.files),
    ).catch((error: unknown): AttemptFiles => ({ fault: errorText(error) }));
    await record({ ...artifacts, collected: true });
  }
  // Counted, since a timeout between two steps, or a gap in the log, leaves no failed step behind.
  const expected = "steps" in work ? work.steps.filter(({ when }) => when !== "failure").length : 0;
  const succeeded =
    attempt.steps.length === expected && attempt.steps.every(({ exitCode }) => exitCode === 0);
  if (succeeded && attempt.files?.caches?.some(({ status }) => status === "missed")) {
    const caches = await inTime(holding, "saving its cache", (handle, signal) =>
      files.keepCaches({ handle, workingDirectory, signal }, plan.files, attempt.files ?? {}),
    ).catch((error: unknown): AttemptFiles => ({ warnings: [errorText(error)] }));
    await record(caches);
  }
  await release(holding, "after");
}

async function inTime(
  { call, timeoutMs, signal }: Holding,
  what: string,
  work: (handle: AttemptHandle, signal: AbortSignal) => Promise<AttemptFiles>,
): Promise<AttemptFiles> {
  const late = new AbortController();
  const limit = `${what} took longer than the limit of ${formatDuration(timeoutMs)} (files.timeout)`;
  const timer = setTimeout(() => late.abort(new Error(limit)), timeoutMs);
  const either = AbortSignal.any([signal, late.signal]);
  try {
    return await call((handle) => work(handle, either), either);
  } catch (error) {
    late.signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

async function release(holding: Holding, hold: Hold): Promise<void> {
  await holding
    .call((handle) => handle.release(hold), holding.signal)
    .catch((error: unknown) => giveUp(holding, { stuck: { reason: errorText(error) } }));
}

/** An attempt that has ended meanwhile, as by an eviction, has a truer reason of its own. */
async function giveUp({ call, record, signal }: Holding, change: AttemptFiles): Promise<void> {
  const state = await call((handle) => handle.state(), signal).catch(() => undefined);
  if (state?.phase !== "ended") await record(change);
}
