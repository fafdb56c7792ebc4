import { type Forecast, Forecaster, type Standing } from "./forecaster.ts";

/** A load in even steps. NaN is a gap. */
export interface Series {
  start: number;
  stepMs: number;
  values: Float64Array;
}

export interface Trial {
  at: number;
  actual?: number;
  forecast?: Forecast;
  /** The latest value that the forecast could know. */
  latest?: number;
}

/** Errors are mean absolute error over mean load, and undefined where there was no load. */
export interface Score {
  steps: number;
  error?: number;
  latestValueError?: number;
  coverage: number;
}

/** Each step from `from` on, with the forecast made from the steps that began at least the horizon before it. */
export function backtest({ start, stepMs, values }: Series, horizonMs: number, from: number): Trial[] {
  const forecaster = new Forecaster({ stepMs, horizonMs });
  const ahead = Math.ceil(horizonMs / stepMs);
  const known = (step: number): number | undefined => (Number.isNaN(values[step]) ? undefined : values[step]);
  const trials: Trial[] = [];
  let latest: number | undefined;
  for (let step = 0; step < values.length; step++) {
    const at = start + step * stepMs;
    if (step >= ahead) forecaster.observe(at - ahead * stepMs, known(step - ahead));
    latest = known(step - ahead) ?? latest;
    if (at >= from) trials.push({ at, actual: known(step), forecast: forecaster.forecast(at), latest });
  }
  return trials;
}

export function scoreOf(trials: Trial[]): Score | undefined {
  let [steps, load, error, latestError, covered] = [0, 0, 0, 0, 0];
  for (const { actual, forecast, latest } of trials) {
    if (actual === undefined || !forecast || latest === undefined) continue;
    steps++;
    load += Math.abs(actual);
    error += Math.abs(actual - forecast.value);
    latestError += Math.abs(actual - latest);
    covered += Number(actual <= forecast.upper);
  }
  if (steps === 0) return undefined;
  const errors = load > 0 && { error: error / load, latestValueError: latestError / load };
  return { steps, ...errors, coverage: covered / steps };
}

/** The steps after the last one, up to the horizon. */
export function outlook(
  { start, stepMs, values }: Series,
  horizonMs: number,
): { forecasts: Forecast[]; standing: Standing } {
  const forecaster = new Forecaster({ stepMs, horizonMs });
  for (const [step, value] of values.entries()) forecaster.observe(start + step * stepMs, value);
  const forecasts = Array.from({ length: Math.ceil(horizonMs / stepMs) }, (_, index) =>
    forecaster.forecast(start + (values.length + index) * stepMs),
  );
  return { forecasts: forecasts.filter((each) => each !== undefined), standing: forecaster.standing };
}
