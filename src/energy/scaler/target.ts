// What the controller knows of a workload and its HPA.
import type { Footprint } from "../../contracts/demand.ts";
import { clamp } from "../model/statistics.ts";
import type { ScalerSpec } from "./spec.ts";

export type PodNeeds = Footprint;

/** A stored format: the annotation on an HPA whose `minReplicas` is raised. */
export interface FloorMark {
  /** The user's own `minReplicas`. */
  own: number;
  set: number;
  /** The scaler's name. */
  by: string;
  /** The installation, and the environment through which it reaches this cluster. */
  holder: string;
}

export interface Hpa {
  uid: string;
  name: string;
  min: number;
  max: number;
  /** A share of the Pod's request, or cores. */
  cpuTarget?: { share: number } | { cores: number };
  /** Only this installation's. */
  mark?: Pick<FloorMark, "own" | "set">;
  /** Why it is not ours to change. */
  keeper?: string;
}

export interface Target {
  uid: string;
  replicas: number;
  pod: PodNeeds;
  hpas: Hpa[];
  /** Why its replicas are not ours to change. */
  keeper?: string;
}

/** A mark counts only while the HPA still has what was written with it. */
export function ownMinimum({ min, mark }: Pick<Hpa, "min" | "mark">): number {
  return mark?.set === min ? Math.min(mark.own, min) : min;
}

export type Limits = [least: number, most: number];

/** Where the two disagree, the HPA's own limits hold. */
export function limitsOf(
  { minReplicas, maxReplicas = Infinity }: ScalerSpec,
  { min, max }: Pick<Hpa, "min" | "max"> = { min: 1, max: Infinity },
): Limits {
  return [clamp(minReplicas, min, max), clamp(maxReplicas, min, max)];
}
