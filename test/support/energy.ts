import { onTestFinished, vi } from "vitest";
import { NO_JOURNAL } from "../../src/contracts/journal.ts";
import { Bookkeeper } from "../../src/energy/bookkeeper.ts";
import { report } from "../../src/energy/history/report.ts";
import { prepareRates } from "../../src/energy/site/site.ts";
import { YamlDocument } from "../../src/formats/yaml-document.ts";
import { readConfiguration } from "../../src/server/configuration.ts";
import { openEstate } from "../../src/server/energy/estate.ts";
import { Environments } from "../../src/server/environments.ts";
import { PluginHost } from "../../src/server/plugin-host.ts";
import { Zone } from "../../src/time/zone.ts";
import { folder } from "./cli.ts";

export const START = Date.parse("2027-03-01T00:00:00Z");
export const MINUTE = 60_000;
/** A meter that a test feeds by hand. Nothing polls it. */
export const METER = { type: "http", url: "http://127.0.0.1:9/", watts: "watts" };

export async function estateOf(config, files = {}) {
  const cwd = folder({ ...files, "ebbtide.yaml": config });
  const configuration = await readConfiguration(await YamlDocument.read(`${cwd}/ebbtide.yaml`));
  const host = new PluginHost(configuration, { installation: "here", stateDirectory: cwd });
  const estate = await openEstate(host, new Environments(host), NO_JOURNAL);
  onTestFinished(() => Promise.all([estate.close(), host.close()]));
  return { ...estate, cwd };
}

export function nodeObject(name, { cpu = 10, ready = true, labels, gpus } = {}) {
  const capacity = { cpu: String(cpu), ...(gpus && { "nvidia.com/gpu": String(gpus) }) };
  const conditions = [
    { type: "Ready", status: ready ? "True" : "Unknown", lastTransitionTime: "2020-01-01T00:00:00Z" },
  ];
  return { metadata: { name, labels }, status: { capacity, allocatable: capacity, conditions } };
}

/** A Deployment's Pod, named `WORKLOAD-bcdf2456gh-REST`. */
export function podObject(
  workload,
  nodeName,
  { rest = "x2x2x", cpu, gpus, namespace = "shop", ...metadata } = {},
) {
  const name = `${workload}-bcdf2456gh-${rest}`;
  const requests = { ...(cpu && { cpu: String(cpu) }), ...(gpus && { "nvidia.com/gpu": String(gpus) }) };
  return {
    metadata: {
      namespace,
      name,
      uid: name,
      labels: { "pod-template-hash": "bcdf2456gh", app: workload },
      ownerReferences: [{ kind: "ReplicaSet", name: `${workload}-bcdf2456gh`, controller: true }],
      ...metadata,
    },
    spec: { nodeName, containers: [{ name: "main", resources: { requests } }] },
    status: { phase: "Running", startTime: "2020-01-01T00:00:00Z" },
  };
}

/** The real books on a clock that the test moves, a minute at a time. */
export async function booksOf(store, config, { nodes = [], pods = [], files } = {}) {
  vi.setSystemTime(START);
  onTestFinished(() => vi.useRealTimers());
  const estate = await estateOf(config, files);
  const cluster = estate.clusters.get("kubernetes");
  const request = async (_method, path) => ({ metadata: {}, items: path.endsWith("nodes") ? nodes : pods });
  await cluster.inventory.read({ request });
  const books = new Bookkeeper(estate, store, START);
  const keyOf = (name) => {
    const pod = pods.find(({ metadata }) => metadata.name.startsWith(`${name}-`));
    return pod ? `${pod.metadata.namespace}/${pod.metadata.name}` : name;
  };
  return {
    estate,
    books,
    /** Reads the nodes and Pods again, after a test has changed them. */
    relist: () => cluster.inventory.read({ request }),
    /** `watts` by meter, where text is a failure; `cores` by node or workload. */
    feed({ watts = {}, cores = {} }) {
      const from = Date.now();
      for (const state of estate.metering.meters) {
        const value = watts[state.spec.name] ?? "it is dead";
        const poll = typeof value === "string" ? { cause: value } : { readings: [{ watts: value }] };
        for (const at of [from + 1, from + 30_000, from + MINUTE]) estate.metering.take(state, poll, at);
      }
      const span = { from, to: from + MINUTE };
      cluster.usage.add(
        Object.entries(cores).map(([name, used]) => ({
          ...span,
          of: keyOf(name),
          cores: used,
          memoryBytes: 1e9,
        })),
      );
      vi.setSystemTime(span.to);
    },
    async settle(attempts = async () => []) {
      await prepareRates(
        estate.rates,
        { from: books.next, to: books.next + MINUTE, stepMs: MINUTE },
        AbortSignal.timeout(5000),
      );
      const settled = await books.settleNext(attempts);
      books.forget(Date.now());
      return settled;
    },
    async minute(readings, attempts) {
      this.feed(readings);
      return await this.settle(attempts);
    },
    report: (by, more) =>
      report(store.sql, { by, from: START, to: Date.now(), timezone: new Zone("UTC"), ...more }),
  };
}
