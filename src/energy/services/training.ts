import { momentsOf } from "../curves/rising.ts";
import type { StoredRow } from "../history/series.ts";
import { quantileOf } from "../model/statistics.ts";
import { LEAST_ROWS, type Trainer } from "../model/trainer.ts";
import { FEATURES, type Inputs, type Line, type ServiceModel } from "./service-model.ts";

const COLUMNS = { load: "load", cores: "cores", memoryBytes: "memory_bytes" } as const;
const ESTIMATED = 2;

type Row = StoredRow & { watts: number; cores: number };

/** `rows` are in order of time. The trees that it has stay, unless new ones are better on the latest of them. */
export async function trainService(
  rows: Row[],
  { before, perCore }: { before: ServiceModel | undefined; perCore: ServiceModel["curve"]["perCore"] },
  trainer: Pick<Trainer, "challenge">,
  signal: AbortSignal,
): Promise<ServiceModel> {
  let trees = before?.trees;
  if (rows.length >= LEAST_ROWS) {
    const examples = {
      features: FEATURES.map((name) => ({
        name,
        rising: true,
        values: Float64Array.from(rows, (row) => row[COLUMNS[name]] ?? NaN),
      })),
      target: Float64Array.from(rows, ({ watts }) => watts),
    };
    const seenUntil = trees?.seenUntil ?? 0;
    const seenRows = rows.filter(({ at }) => at <= seenUntil).length;
    // The latest rows cannot show what the trees lack of a past that was imported after them.
    const current =
      trees && seenRows <= (trees.seenRows ?? Infinity) ? { model: trees.model, seenRows } : undefined;
    const { model, heldOutError, currentError } = await trainer.challenge(examples, current, signal);
    if (model) trees = { model, heldOutError, seenUntil: rows.at(-1)?.at ?? 0, seenRows: rows.length };
    else if (trees) trees = { ...trees, heldOutError: currentError ?? trees.heldOutError };
  }
  const quantile = (column: keyof StoredRow, share: number): number | undefined => {
    const values = Float64Array.from(
      rows.map((row) => row[column]).filter((value) => typeof value === "number"),
    );
    return values.length > 0 ? quantileOf(values, share) : undefined;
  };
  const inputsAt = (share: number): Inputs =>
    Object.fromEntries(FEATURES.map((name) => [name, quantile(COLUMNS[name], share)]));
  return {
    trees,
    windows: rows.length,
    quality:
      rows.filter(({ quality }) => quality === ESTIMATED).length > rows.length / 2 ? "estimated" : "modelled",
    lines: {
      coresByLoad: lineThrough(rows, "load", "cores"),
      loadByCores: lineThrough(rows, "cores", "load"),
      memoryByCores: lineThrough(rows, "cores", "memory_bytes"),
    },
    curve: { idleWatts: quantile("idle_watts", 0.05) ?? 0, perCore },
    atRest: inputsAt(0.01),
    underLoad: inputsAt(0.99),
  };
}

type Column = (typeof COLUMNS)[keyof typeof COLUMNS];

function lineThrough(rows: Row[], from: Column, to: Column): Line | undefined {
  const points = rows
    .map((row) => ({ x: row[from] ?? NaN, y: row[to] ?? NaN }))
    .filter(({ x, y }) => !Number.isNaN(x + y));
  if (points.length === 0) return undefined;
  const { x, y, xx, xy } = momentsOf(points);
  // Where the one has hardly varied, the other is taken to be in proportion.
  if (xx <= (0.05 * x) ** 2) return x > 0 ? [0, y / x] : undefined;
  const slope = Math.max(0, xy / xx);
  return [y - slope * x, slope];
}
