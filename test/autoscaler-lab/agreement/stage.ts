// The test's objects in the real cluster: makes them, follows them and removes them.
import { vi } from "vitest";
import { watchObjects } from "../../../src/clients/kubernetes/watch.ts";
import { api, create, list } from "../support/objects.ts";
import { CASE, NAMESPACES } from "./draft.ts";

const [CORE, STORAGE] = ["/api/v1", "/apis/storage.k8s.io/v1"];
/** `*` stands for a namespace. */
const OF_CASES = {
  DaemonSet: "/apis/apps/v1/namespaces/*/daemonsets",
  Pod: `${CORE}/namespaces/*/pods`,
  PersistentVolumeClaim: `${CORE}/namespaces/*/persistentvolumeclaims`,
  PersistentVolume: `${CORE}/persistentvolumes`,
  CSINode: `${STORAGE}/csinodes`,
  StorageClass: `${STORAGE}/storageclasses`,
};
const PATHS = {
  ...OF_CASES,
  Node: `${CORE}/nodes`,
  PriorityClass: "/apis/scheduling.k8s.io/v1/priorityclasses",
  RuntimeClass: "/apis/node.k8s.io/v1/runtimeclasses",
  Namespace: `${CORE}/namespaces`,
};
const AT_ONCE = 12;
const PATIENCE_MS = 60_000;

const collectionOf = ({ kind, metadata }) => PATHS[kind].replace("*", metadata.namespace);
const everywhere = (kind) => PATHS[kind].replace("/namespaces/*", "");

export const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;
export const until = (check, interval = 25) => vi.waitFor(check, { timeout: PATIENCE_MS, interval });

export async function forAll(items, act) {
  const results = [];
  const queue = items.entries();
  const work = async () => {
    for (const [index, item] of queue) results[index] = await act(item);
  };
  // A request still under way after a failure could make its object behind the cleaning.
  const failure = (await Promise.allSettled(Array.from({ length: AT_ONCE }, work))).find(
    ({ reason }) => reason,
  );
  if (failure) throw failure.reason;
  return results;
}

/** Waits until every item is ready, and names those that never are. */
export function untilAll(objects, isReady) {
  return until(() => {
    const late = objects.filter((object) => !isReady(object));
    if (late.length > 0) throw new Error(`still waiting for ${late.map(pathOf).join(", ")}`);
  });
}

export const makeAll = (objects) => forAll(objects, (object) => create(collectionOf(object), object));

/** The object as the API server would store it, with its defaults, priority and overhead. */
export const admit = (object) =>
  api.request("POST", collectionOf(object), { body: object, query: { dryRun: "All" } });

export class Stage {
  readonly #known = new Map(Object.keys(PATHS).map((kind) => [kind, new Map()]));
  readonly #stop = new AbortController();
  readonly #watches = [...this.#known].map(([kind, known]) => {
    const update = (object, isDeleted) =>
      isDeleted ? known.delete(object.metadata.name) : known.set(object.metadata.name, { ...object, kind });
    const replace = (objects) => {
      known.clear();
      for (const object of objects) update(object, false);
    };
    const target = { path: everywhere(kind), query: { labelSelector: CASE }, roundSeconds: 300 };
    return watchObjects(api, target, { replace, update, interrupted() {}, resumed() {} }, this.#stop.signal);
  });

  /** The latest that was seen of an object. */
  current({ kind, metadata }) {
    return this.#known.get(kind).get(metadata.name);
  }

  all(kind) {
    return [...this.#known.get(kind).values()];
  }

  /** Removes the objects of all cases but their Nodes. Claims and volumes follow once their controllers let go. */
  async clear() {
    // First, or its Pods would be made again.
    if (this.all("DaemonSet").length > 0) await sweep("DaemonSet");
    const kinds = Object.keys(OF_CASES).filter((kind) => this.all(kind).length > 0);
    await Promise.all(kinds.map(sweep));
  }

  async close() {
    this.#stop.abort();
    await Promise.all(this.#watches);
    await Promise.all(Object.keys(OF_CASES).map(sweep));
    // The namespaces linger until their thousands of events are gone, which is in no other test's way.
    const kinds = Object.keys(PATHS).filter((kind) => kind !== "Namespace");
    const left = () => Promise.all(kinds.map((kind) => list(everywhere(kind), { labelSelector: CASE })));
    await forAll(await list(PATHS.Namespace, { labelSelector: CASE }), ({ metadata }) =>
      api.request("DELETE", `${PATHS.Namespace}/${metadata.name}`),
    );
    await Promise.all(["Node", "PriorityClass", "RuntimeClass"].map(sweep));
    await until(async () => {
      const names = (await left()).flat().map(({ metadata }) => metadata.name);
      if (names.length > 0) throw new Error(`not removed: ${names.join(", ")}`);
    }, 500);
    // The events of nodes and volumes land there.
    await api.request("DELETE", `${CORE}/namespaces/default/events`, { timeoutMs: PATIENCE_MS });
  }
}

function sweep(kind) {
  const paths = new Set(NAMESPACES.map((namespace) => PATHS[kind].replace("*", namespace)));
  const query = { labelSelector: CASE, gracePeriodSeconds: 0 };
  return forAll([...paths], (path) => api.request("DELETE", path, { query, timeoutMs: PATIENCE_MS }));
}
