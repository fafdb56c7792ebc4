// A scenario once its files have been read.
import type { ScenarioFile } from "./schema.ts";

/** The HPA's period. Everything is played, and sampled, in such ticks. */
export const TICK_MS = 15_000;

export type NodeSpec = Omit<ScenarioFile["nodes"][number], "count">;

export interface ServiceSpec extends Omit<ScenarioFile["services"][number], "load"> {
  /** In cores, for each tick. */
  load: Float64Array;
}

export interface RunSpec {
  job: string;
  dueAt: number;
  durationMs: number;
  cpu: number;
  memory: number;
  startTime: number;
  /** Only a scheduled run is known beforehand. It may start so much later. */
  windowMs?: number;
}

export interface Scenario extends Pick<ScenarioFile, "minNodes" | "power" | "autoscaler" | "headroom"> {
  name: string;
  isSynthetic: boolean;
  start: number;
  ticks: number;
  warmUpTicks: number;
  nodes: NodeSpec[];
  services: ServiceSpec[];
  /** By their time. */
  runs: RunSpec[];
  /** For each tick: of a kWh, and its grams of CO2. */
  price: Float64Array;
  carbon: Float64Array;
  /** What a reader of the results should know. */
  notes: string[];
  /** The paths that it was read from. */
  files: string[];
}

export function timeOf({ start }: Pick<Scenario, "start">, tick: number): number {
  return start + tick * TICK_MS;
}
