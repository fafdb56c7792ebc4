// The figures that the terminal and the page both show.
import { formatDuration } from "../../formats/duration.ts";
import { type Scenario, TICK_MS } from "../scenario/scenario.ts";
import type { Outcome } from "../tally.ts";

export interface Result extends Outcome {
  /** The share of hpa-only's energy that it does without. */
  saving: number;
}

export const CAVEAT =
  "All figures are simulated. The optimum knows the load, and its machines start at once and for nothing.";

export function withSavings(outcomes: readonly Outcome[]): Result[] {
  const baseline = outcomes.find(({ policy }) => policy === "hpa-only")?.kWh ?? Number.NaN;
  return outcomes.map((outcome) => ({ ...outcome, saving: baseline === 0 ? 0 : 1 - outcome.kWh / baseline }));
}

export function titleOf({ name, isSynthetic, nodes, ticks, warmUpTicks }: Scenario): string {
  const warmUp = warmUpTicks > 0 ? ` after a warm-up of ${formatDuration(warmUpTicks * TICK_MS)}` : "";
  const count = nodes.length === 1 ? "1 node" : `${nodes.length} nodes`;
  return `${name}${isSynthetic ? " (synthetic)" : ""}: ${count}, ${formatDuration((ticks - warmUpTicks) * TICK_MS)}${warmUp}`;
}

const COLUMNS: Record<string, (result: Result) => string | null> = {
  policy: ({ policy }) => policy,
  kWh: ({ kWh }) => amount(kWh),
  saves: ({ saving }) => `${(Math.round(saving * 1000) / 10).toFixed(1)}%`,
  cost: ({ cost }) => amount(cost),
  "kg CO2": ({ co2Kg }) => amount(co2Kg),
  unserved: ({ unserved }) => (unserved === null ? null : `${(unserved * 100).toFixed(3)}%`),
  "mean wait": ({ waits }) => waits && seconds(waits.meanSeconds),
  "p95 wait": ({ waits }) => waits && seconds(waits.p95Seconds),
  "never started": ({ waits }) => (waits?.unstarted ? String(waits.unstarted) : null),
  starts: ({ starts }) => starts && String(starts.total),
  "most per node in 24h": ({ starts }) => starts && String(starts.mostInADay),
};

/** A header and a row for each, without the columns that would be empty. */
export function rowsOf(results: readonly Result[]): string[][] {
  const columns = Object.entries(COLUMNS).filter(([, cell]) => results.some((one) => cell(one) !== null));
  return [
    columns.map(([name]) => name),
    ...results.map((one) => columns.map(([, cell]) => cell(one) ?? "-")),
  ];
}

function amount(value: number): string {
  return Math.abs(value) >= 1 ? value.toFixed(Math.abs(value) >= 100 ? 1 : 2) : value.toPrecision(3);
}

function seconds(value: number): string {
  return value < 0.5 ? "0s" : formatDuration(Math.round(value) * 1000);
}
