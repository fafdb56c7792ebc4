// An attempt reports its own CPU time, which counts even where it was too short for any sampler.
import type { Quality } from "../../contracts/power-curve.ts";
import type { AttemptRow, Entries } from "../history/entries.ts";
import { overlapOf, type Span } from "../trace.ts";
import { amountsOf, HOUR_MS, noAmounts, type Rates } from "./amounts.ts";

/** Less than this of an attempt is only the difference between two clocks. */
const NEGLIGIBLE = 0.01;

export interface EndedAttempt extends Span {
  id: string;
  job: string;
  environment: string;
  node: string;
  cpuSeconds?: number;
  /** What is stored of it so far. */
  counted?: AttemptRow;
}

/** Its mean use over a window, from the CPU time that earlier windows have not taken. */
export function coresOf(attempt: EndedAttempt, window: Span): number | undefined {
  const [rest, ms] = [restOf(attempt), overlapOf(attempt, window)];
  if (rest.cpuSeconds === undefined) return undefined;
  return (rest.cpuSeconds * (ms / Math.max(ms, rest.ms)) * 1000) / (window.to - window.from);
}

/** Credits the time for which its node had no figure from the node's curve, and marks it as complete. */
export function closeAttempt(
  attempt: EndedAttempt,
  node: { perCore: { active: number; idle: number }; quality: Quality; ratesAt(time: number): Rates },
  entries: Entries,
): void {
  const { id, from, to, job } = attempt;
  entries.credit(id, noAmounts(), { coveredMs: 0, cpuSeconds: 0 }).closed = 1;
  const rest = restOf(attempt);
  // Otherwise its node's energy is shared out already, and what the samplers missed of it has gone to the system.
  const isUncovered = rest.ms > (to - from) * NEGLIGIBLE;
  if (
    rest.cpuSeconds === undefined ||
    !(isUncovered || rest.cpuSeconds > (attempt.cpuSeconds ?? 0) * NEGLIGIBLE)
  )
    return;
  const cores = (rest.cpuSeconds * 1000) / (to - from);
  const watts = {
    activeWatts: cores * node.perCore.active,
    idleWatts: isUncovered ? cores * node.perCore.idle : 0,
  };
  for (let hour = Math.floor(from / HOUR_MS) * HOUR_MS; hour < to; hour += HOUR_MS) {
    const ms = overlapOf(attempt, { from: hour, to: hour + HOUR_MS });
    const amounts = amountsOf(watts, ms, node.quality, node.ratesAt(Math.max(from, hour) + ms / 2));
    entries.credit(id, amounts, {
      coveredMs: (Math.max(0, rest.ms) * ms) / (to - from),
      cpuSeconds: (cores * ms) / 1000,
    });
    if (isUncovered) entries.share(attempt, { part: "job", namespace: "", name: job }, hour, amounts);
  }
}

function restOf({ from, to, cpuSeconds, counted }: EndedAttempt): { ms: number; cpuSeconds?: number } {
  return {
    ms: to - from - (counted?.covered_ms ?? 0),
    cpuSeconds: cpuSeconds === undefined ? undefined : Math.max(0, cpuSeconds - (counted?.cpu_seconds ?? 0)),
  };
}
