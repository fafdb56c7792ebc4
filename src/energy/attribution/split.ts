import type { Quality } from "../../contracts/power-curve.ts";
import { wattsPerCore } from "../curves/curves.ts";
import type { ShareRow } from "../history/entries.ts";
import { activeWattsOfCpus, type Consumer, type Draw, heldGpus, type NodeWindow } from "./draw.ts";

export interface Share {
  /** `system` is use outside any Pod, `unknown` is where use was not known, and `idle` what no Pod reserved. */
  of: Consumer | "system" | "unknown" | "idle";
  activeWatts: number;
  idleWatts: number;
  quality: Quality;
}

/** The draw above idle goes by use, and the idle draw by what is reserved. The shares add up to the draw. */
export function split(node: NodeWindow, { watts, idleWatts, quality }: Draw): Share[] {
  const { machine, consumers, curve, usedCores } = node;
  const active = watts - idleWatts;
  const [podCores, podGpus] = [sum(consumers, ({ cores = 0 }) => cores), sum(consumers, ({ gpus }) => gpus)];
  // What the CPUs do not explain is put down to the GPUs that Pods hold.
  const ofGpus =
    heldGpus(node) > 0 && usedCores !== undefined ? Math.max(0, active - activeWattsOfCpus(node)) : 0;
  const perCore = Math.min(
    (active - ofGpus) / Math.max(podCores, usedCores ?? 0) || 0,
    usedCores === undefined ? wattsPerCore(curve, machine.cores).active : Infinity,
  );
  const claimOf = ({ cores = 0, reservedCores, gpus }: Consumer): number =>
    Math.max(
      machine.allocatable > 0 ? Math.max(cores, reservedCores) / machine.allocatable : 0,
      machine.gpus > 0 ? gpus / machine.gpus : 0,
    );
  const claimed = Math.max(1, sum(consumers, claimOf));
  const shares = consumers.map(
    (consumer): Share => ({
      of: consumer,
      quality,
      activeWatts:
        (consumer.cores ? consumer.cores * perCore : 0) +
        (ofGpus > 0 ? (ofGpus * consumer.gpus) / podGpus : 0),
      idleWatts: (idleWatts * claimOf(consumer)) / claimed,
    }),
  );
  const restOf = (key: "activeWatts" | "idleWatts", whole: number): number =>
    Math.max(0, whole - sum(shares, (share) => share[key]));
  return [
    ...shares,
    {
      of:
        usedCores === undefined || consumers.some(({ cores }) => cores === undefined) ? "unknown" : "system",
      activeWatts: restOf("activeWatts", active),
      idleWatts: 0,
      quality,
    },
    { of: "idle", activeWatts: 0, idleWatts: restOf("idleWatts", idleWatts), quality },
  ];
}

export function ownerOf({ of }: Share): Pick<ShareRow, "part" | "namespace" | "name"> {
  return typeof of === "string" ? { part: of, namespace: "", name: "" } : of;
}

function sum<T>(items: readonly T[], of: (item: T) => number): number {
  return items.reduce((total, item) => total + of(item), 0);
}
