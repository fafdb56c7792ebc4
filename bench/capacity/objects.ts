// Kubernetes objects and plans for the planner's benchmarks.
import * as z from "zod";
import { planOnce } from "../../src/capacity/controller/step.ts";
import type { GroupSpec } from "../../src/capacity/group-schema.ts";
import type { Plan } from "../../src/capacity/planner/plan.ts";
import { type Settings, settingsShape } from "../../src/capacity/settings.ts";
import { snapshotOf } from "../../src/capacity/snapshot/file.ts";
import type { Snapshot } from "../../src/capacity/snapshot/snapshot.ts";

export interface Size {
  milliCpu: number;
  mebibytes: number;
  gpus?: number;
}

export function podOf(
  name: string,
  { milliCpu, mebibytes, gpus }: Size,
  spec: object = {},
  app = "app",
): object {
  const limits = gpus ? { "nvidia.com/gpu": String(gpus) } : {};
  const resources = { requests: { cpu: `${milliCpu}m`, memory: `${mebibytes}Mi` }, limits };
  const ownerReferences = [
    { apiVersion: "apps/v1", kind: "ReplicaSet", name: app, uid: app, controller: true },
  ];
  return {
    kind: "Pod",
    metadata: { name, namespace: "default", labels: { app }, ownerReferences },
    spec: { containers: [{ name: "main", image: "registry.test/pause:1", resources }], ...spec },
  };
}

export function nodeOf(name: string, { selector, template }: GroupSpec): object {
  const allocatable = Object.fromEntries(
    Object.entries(template.allocatable).map(([key, amount]) => [key, String(amount)]),
  );
  return {
    kind: "Node",
    metadata: { name, labels: { ...template.labels, ...selector, "kubernetes.io/hostname": name } },
    status: { allocatable, capacity: allocatable, conditions: [{ type: "Ready", status: "True" }] },
  };
}

export function pendingPods(sizes: readonly Size[]): Snapshot {
  return snapshotOf(sizes.map((size, index) => podOf(`pod-${index}`, size)));
}

export function settingsOf(written: object): Settings {
  return z.object(settingsShape).parse(written);
}

export function planFor(snapshot: Snapshot, specs: readonly GroupSpec[], written: object = {}): Plan {
  const settings = settingsOf(written);
  return planOnce({ now: Date.now(), settings, snapshot, specs, provided: undefined, demand: [] }).plan;
}

export function nodesIn({ scaleUp }: Plan): number {
  return scaleUp.reduce((sum, { nodes }) => sum + nodes.length, 0);
}

/** The same numbers from 0 to 1 in every run. */
export function randomFrom(seed: number): () => number {
  let state = seed * 7919;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

export function shuffled<T>(items: readonly T[], random: () => number): T[] {
  return items
    .map((item) => ({ item, place: random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}
