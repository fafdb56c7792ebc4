// Applies the choice of a start time to runs, at one moment.
import type { Site } from "../energy/site/site.ts";
import { remember } from "../formats/maps.ts";
import type { KnownRun } from "./known-work.ts";
import { type Aim, chooseWait, type Leeway, type Wait } from "./start-time.ts";
import { lengthOf } from "./timetable.ts";

const ANSWER_MS = 3000;

export interface Prospects {
  siteOf(environment: string): Site;
  prefer: Aim;
}

export class Windows {
  readonly #prospects: Prospects;
  readonly #now: number;
  readonly #onError: (error: unknown) => void;
  readonly #rates = new Map<string, Promise<Leeway["rates"]>>();
  readonly #waits = new Map<string, { wait: Wait | undefined }>();

  constructor(prospects: Prospects, now: number, onError: (error: unknown) => void) {
    this.#prospects = prospects;
    this.#now = now;
    this.#onError = onError;
  }

  /** From the run's own time, which may be to come. */
  async waitOf(run: KnownRun, state: Pick<Leeway, "wakeMs" | "isWaiting">): Promise<Wait | undefined> {
    const { at, tasks, overlap, window } = run;
    const cluster = clusterOf(run) ?? run.environment;
    if (!window) return undefined;
    const durationMs = lengthOf(tasks);
    // Waiting must not get the job's next run skipped or delayed, or this one replaced.
    const latest = Math.min(window.end, overlap ? (window.nextFiring ?? Infinity) - durationMs : Infinity);
    const leeway = { now: Math.max(at, this.#now), latest, durationMs, ...state };
    const rates = await remember(this.#rates, cluster, () => this.#ratesOf(cluster));
    const key = JSON.stringify([cluster, leeway]);
    return remember(this.#waits, key, () => ({ wait: chooseWait({ ...leeway, rates }) })).wait;
  }

  async #ratesOf(environment: string): Promise<Leeway["rates"]> {
    const { price, carbon } = this.#prospects.siteOf(environment);
    const rates: Leeway["rates"][number][] = [];
    for (const [aim, rate] of [
      ["cheapest", price],
      ["cleanest", carbon],
    ] as const) {
      const at = rate?.foresee
        ? await rate.foresee(this.#now, AbortSignal.timeout(ANSWER_MS)).catch(this.#onError)
        : rate && ((time: number) => rate.at(time));
      const known = new Map<number, number>();
      if (at) rates.push({ aim, at: (time) => remember(known, time, () => at(time) ?? NaN) });
    }
    return this.#prospects.prefer === "cleanest" ? rates.reverse() : rates;
  }
}

export function clusterOf({ tasks }: KnownRun): string | undefined {
  return tasks.find(({ cluster }) => cluster !== undefined)?.cluster;
}
