// When a run that has a window should start.

const STEPS_MS = [1000, 10_000, 60_000, 300_000, 900_000, 3_600_000, 86_400_000];
const MOST_STEPS = 500;
/** A smaller saving is not worth beginning to wait for. */
const LEAST_SAVING = 0.02;
const ROUNDING = 1e-9;

export type Aim = "cheapest" | "cleanest";

export interface Leeway {
  now: number;
  latest: number;
  durationMs: number;
  /** The first counts most, and the next chooses among its equals. `undefined` is unknown. */
  rates: readonly { aim: Aim; at: (time: number) => number | undefined }[];
  /** Set where no node that is on has room: how long it takes to start one. */
  wakeMs?: number;
  /** It has begun to wait, so it keeps to the very best time. */
  isWaiting?: boolean;
}

export interface Wait {
  until: number;
  /** A wait for a `node` ends as soon as one has room. */
  for: Aim | "node";
}

/** `undefined` is to start at once. */
export function chooseWait({ now, latest, durationMs, rates, wakeMs, isWaiting }: Leeway): Wait | undefined {
  if (latest <= now) return undefined;
  const stepMs = STEPS_MS.find((ms) => (latest + durationMs - now) / ms <= MOST_STEPS) ?? latest - now;
  const starts = [now];
  for (let time = now - (now % stepMs) + stepMs; time < latest; time += stepMs) starts.push(time);
  starts.push(latest);

  let good = starts;
  let aim: Aim | undefined;
  for (const rate of rates) {
    const meanFrom = meansOf(rate.at, { now, end: latest + durationMs, stepMs, durationMs });
    const means = good.map(meanFrom);
    const [first = NaN] = means;
    // What is unknown cannot be beaten.
    if (Number.isNaN(first)) continue;
    const best = Math.min(...means.filter((mean) => !Number.isNaN(mean)));
    const slack = Math.abs(first) * LEAST_SAVING;
    const isGoodNow = good[0] === now && !isWaiting && first <= best + slack;
    const bar = (isGoodNow ? first : best) + ROUNDING * (1 + Math.abs(best));
    good = good.filter((_time, index) => (means[index] ?? NaN) <= bar);
    if (good[0] !== now) aim ??= rate.aim;
  }
  if (aim) return { until: good[0] ?? latest, for: aim };

  // Every moment of this stretch is as good as now, and the work of others may bring a node up meanwhile.
  const until = good.findLast((time, index) => time === starts[index]) ?? now;
  return wakeMs !== undefined && until - now > (isWaiting ? 0 : wakeMs) ? { until, for: "node" } : undefined;
}

/** The rate's mean over a run that starts at a time; NaN where some of that is unknown. */
function meansOf(
  rateAt: (time: number) => number | undefined,
  { now, end, stepMs, durationMs }: Record<"now" | "end" | "stepMs" | "durationMs", number>,
): (start: number) => number {
  const origin = now - (now % stepMs);
  const values: number[] = [];
  for (let time = origin; time <= end; time += stepMs) values.push(rateAt(Math.max(time, now)) ?? NaN);
  const lengthMs = Math.max(1, durationMs);
  return (start) => {
    let sum = 0;
    for (
      let index = Math.floor((start - origin) / stepMs);
      origin + index * stepMs < start + lengthMs;
      index++
    ) {
      const from = origin + index * stepMs;
      sum += (values[index] ?? NaN) * (Math.min(from + stepMs, start + lengthMs) - Math.max(from, start));
    }
    return sum / lengthMs;
  };
}
