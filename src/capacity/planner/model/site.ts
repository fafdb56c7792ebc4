import type { Taint } from "../../../contracts/provider.ts";
import type { Pod } from "../../snapshot/pod.ts";
import type { Labels } from "../../snapshot/selectors.ts";
import type { Shape } from "./shapes.ts";

/** All that a Pod's fixed rules look at. New nodes of one kind share one, so each verdict is worked out once. */
export interface Profile {
  name: string;
  labels: Labels;
  taints: readonly Taint[];
  cordoned: boolean;
}

/** A node in the model, real or planned. */
export interface Site {
  index: number;
  name: string;
  profile: Profile;
  /** By the index of each resource. */
  capacity: readonly number[];
  free: number[];
  tenants: Tenant[];
  /** Whether Pods may be put on it. One that is not still counts as a domain to spread over. */
  open: boolean;
  /** How many of its Pods use each volume that several Pods share. */
  attached?: Map<string, number>;
  ports?: Shape["ports"];
}

export interface Tenant {
  pod: Pod;
  shape: Shape;
  /** The name of the expected demand that it stands for. */
  expected?: string;
  /** Where it was last put. A DaemonSet's stand-in is on many nodes at once. */
  site?: Site;
}

export function fits(size: readonly number[], free: readonly number[]): boolean {
  for (let index = 0; index < size.length; index++) {
    const wanted = size[index] as number;
    if (wanted > 0 && wanted > (free[index] as number)) return false;
  }
  return true;
}

export function addScaled(total: number[], size: readonly number[], times: number): number[] {
  for (let index = 0; index < size.length; index++)
    total[index] = (total[index] as number) + (size[index] as number) * times;
  return total;
}

/** How many of one size fit. */
export function timesIn(size: readonly number[], free: readonly number[]): number {
  let times = Infinity;
  for (let index = 0; index < size.length; index++) {
    const wanted = size[index] as number;
    if (wanted > 0) times = Math.min(times, (free[index] as number) / wanted);
  }
  return Math.max(0, Math.floor(times));
}

/** The largest share that a size takes of any resource. */
export function shareOf(size: readonly number[], capacity: readonly number[]): number {
  let share = 0;
  for (let index = 0; index < size.length; index++) {
    const wanted = size[index] as number;
    if (wanted > 0) share = Math.max(share, wanted / (capacity[index] as number));
  }
  return share;
}
