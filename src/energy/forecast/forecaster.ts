import { Average } from "./average.ts";
import { DAY_MS, Guesses } from "./guesses.ts";
import { Lead } from "./lead.ts";

/** Older history changes a forecast too little to be worth replaying. */
export const HISTORY_MS = 21 * DAY_MS;

export interface Forecast {
  at: number;
  value: number;
  /** The load stays at or under this in 95% of steps. */
  upper: number;
  method: "pattern" | "latest";
}

/** The running score, over about a day, of forecasts a whole horizon ahead. */
export interface Standing {
  ready: boolean;
  /** While it is not ready: when it will be, if values keep coming. */
  readyAt?: number;
  trusted: boolean;
  /** Why it is not ready, or not trusted. */
  reason?: string;
  /** Mean absolute error over mean load. Like the next two it is a share, and undefined before the first score. */
  error?: number;
  latestValueError?: number;
  coverage?: number;
}

/** Pure and incremental: the same steps give the same forecasts, so replaying history restores it. */
export class Forecaster {
  readonly #stepMs: number;
  readonly #guesses: Guesses;
  readonly #changes: Float64Array;
  readonly #leads: Lead[] = [];
  readonly #level: Average;
  #origin: number | undefined;
  #step = -1;
  #latest: { step: number; value: number } | undefined;
  #floor = 0;

  constructor({ stepMs, horizonMs }: { stepMs: number; horizonMs: number }) {
    this.#stepMs = stepMs;
    this.#guesses = new Guesses(stepMs);
    this.#changes = new Float64Array(this.#guesses.count);
    this.#level = new Average(Math.max(100, DAY_MS / stepMs));
    const longest = Math.max(1, Math.ceil(horizonMs / stepMs));
    const add = (steps: number): number =>
      this.#leads.push(new Lead(steps, this.#guesses.count, DAY_MS / stepMs));
    for (let steps = 1; steps < longest; steps = Math.ceil(steps * 1.5)) add(steps);
    add(longest);
  }

  /** Takes closed steps in order, and ignores one that it has passed. Skipped steps and undefined are gaps. */
  observe(stepStart: number, mean: number | undefined): void {
    this.#origin ??= stepStart;
    const step = Math.round((stepStart - this.#origin) / this.#stepMs);
    if (step <= this.#step) return;
    this.#step = step;
    if (mean === undefined || !Number.isFinite(mean)) return;
    if (mean < 0) this.#floor = -Infinity;
    this.#latest = { step, value: mean };
    this.#level.add(Math.abs(mean));
    this.#guesses.learn(stepStart, mean);
    for (const lead of this.#leads) {
      lead.settle(step, mean);
      this.#guesses.write(stepStart + lead.steps * this.#stepMs, this.#changes);
      lead.issue(step + lead.steps, this.#changes, mean, this.#floor);
    }
  }

  /** For a step up to the horizon after the latest one observed. Undefined until there is a value. */
  forecast(stepStart: number): Forecast | undefined {
    if (!this.#latest) return undefined;
    const ahead = Math.round((stepStart - (this.#origin ?? 0)) / this.#stepMs) - this.#latest.step;
    const lead = this.#leads.find(({ steps }) => steps >= ahead) ?? this.#leads.at(-1);
    if (!lead) return undefined;
    this.#guesses.write(stepStart, this.#changes);
    const change = lead.followsPattern ? lead.blend.of(this.#changes) : 0;
    const value = Math.max(this.#floor, this.#latest.value + change);
    const upper = value + lead.margin * Math.sqrt(Math.max(1, ahead / lead.steps));
    return { at: stepStart, value, upper, method: lead.followsPattern ? "pattern" : "latest" };
  }

  get standing(): Standing {
    const lead = this.#leads.at(-1);
    if (!lead || this.#origin === undefined)
      return { ready: false, trusted: false, reason: "there is no history yet; it needs a day" };
    const score = lead.error.count > 0 && {
      error: lead.error.value / this.#level.value || 0,
      latestValueError: lead.latestError.value / this.#level.value || 0,
      coverage: lead.covered.value,
    };
    const missing = Math.ceil(DAY_MS / this.#stepMs) - this.#level.count;
    if (missing > 0) {
      const readyAt = this.#origin + (this.#step + 1 + missing) * this.#stepMs;
      const reason = `there is too little history; it will be ready at ${new Date(readyAt).toISOString()}`;
      return { ready: false, readyAt, trusted: false, reason, ...score };
    }
    if (lead.covered.value >= 0.85) return { ready: true, trusted: true, ...score };
    const reason = `the load has lately stayed under its 95% bound in only ${Math.round(lead.covered.value * 100)}% of steps`;
    return { ready: true, trusted: false, reason, ...score };
  }
}
