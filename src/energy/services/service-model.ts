// From a service's load, CPU and memory to watts.
import type { Quality } from "../../contracts/power-curve.ts";
import { type Model, predict } from "../model/model.ts";
import { clamp } from "../model/statistics.ts";

export const FEATURES = ["load", "cores", "memoryBytes"] as const;

type Feature = (typeof FEATURES)[number];

export type Inputs = Partial<Record<Feature, number>>;
export type Line = [intercept: number, slope: number];

/** A stored format. */
export interface ServiceModel {
  /** Absent until there is enough history. They were trained on `seenRows` rows, of which the last is at `seenUntil`. */
  trees?: { model: Model; heldOutError: number; seenUntil: number; seenRows?: number };
  windows: number;
  /** The query that its loads are in the unit of. The history from before `since` is of another. */
  load?: { query: string; since: number };
  quality: Exclude<Quality, "measured">;
  /** They fill in what a question leaves out. */
  lines: { coresByLoad?: Line; loadByCores?: Line; memoryByCores?: Line };
  /** From the curves of its nodes. `idleWatts` is its least share of their idle draw. */
  curve: { idleWatts: number; perCore: { active: number; idle: number } };
  /** The least and the most that was seen, leaving out the extremes. */
  atRest: Inputs;
  underLoad: Inputs;
}

export interface ServiceEstimate {
  watts: number;
  /** The interval that nine in ten held-out windows lay in. The curve has none. */
  low?: number;
  high?: number;
  quality: ServiceModel["quality"];
  basis: "trees" | "curve";
  /** The inputs that are beyond what was learned. */
  outside: Feature[];
  inputs: Inputs;
}

export function isOfAnotherQuery(model: ServiceModel | undefined, query: string | undefined): boolean {
  return model?.load !== undefined && query !== undefined && model.load.query !== query;
}

/** `undefined` where the CPU use is neither given nor follows from the load. */
export function estimateService(
  { trees, lines, curve, quality }: ServiceModel,
  given: Inputs,
): ServiceEstimate | undefined {
  const cores = given.cores ?? along(lines.coresByLoad, given.load);
  if (cores === undefined) return undefined;
  const inputs = {
    load: given.load ?? along(lines.loadByCores, cores),
    cores,
    memoryBytes: given.memoryBytes ?? along(lines.memoryByCores, cores),
  };
  const { active, idle } = curve.perCore;
  if (!trees) {
    const watts = Math.max(curve.idleWatts, cores * idle) + cores * active;
    return { watts, quality, basis: "curve", outside: [], inputs };
  }
  const edge = FEATURES.map((name, index) => {
    const { min = -Infinity, max = Infinity } = trees.model.features[index] ?? {};
    return clamp(inputs[name] ?? NaN, min, max);
  });
  const outside = FEATURES.filter((name, index) => {
    const value = name === "cores" ? cores : given[name];
    return value !== undefined && value !== edge[index];
  });
  const { value, low, high } = predict(trees.model, edge);
  if (outside.length === 0) return { watts: value, low, high, quality, basis: "trees", outside, inputs };
  // More CPU than it has ever used takes more Pods, and so more of the idle draw too.
  const beyond = cores - (edge[FEATURES.indexOf("cores")] ?? cores);
  const watts = Math.max(0, value + beyond * (beyond > 0 ? active + idle : active));
  return { watts, quality, basis: "curve", outside, inputs };
}

function along(line: Line | undefined, x: number | undefined): number | undefined {
  return line && x !== undefined ? Math.max(0, line[0] + line[1] * x) : undefined;
}
