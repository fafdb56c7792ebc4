// A cluster as Prometheus remembers it. Sizes, owners and requests are taken from what runs today.
import type { TimeRange } from "../../clients/prometheus/client.ts";
import { groupBy } from "../../formats/maps.ts";
import type { Consumer, NodeWindow } from "../attribution/draw.ts";
import type { Sources } from "../attribution/observe.ts";
import type { Span } from "../trace.ts";
import type { PlacedSample } from "./cadvisor.ts";
import type { ClusterSetup } from "./cluster.ts";
import { Inventory } from "./inventory.ts";
import { type PodFacts, unknownMachine } from "./objects.ts";

/** What controllers put behind a workload's name: a template's hash or a time, and then an ordinal or five letters. */
const SUFFIX = /(?:(?:-[bcdfghjklmnpqrstvwxz\d]{8,10})?-[bcdfghjklmnpqrstvwxz\d]{5}|-[\da-f]{16}|-\d+)$/;

const OF_A_JOB = /-[\da-f]{16}$/;

export class Past {
  readonly #inventory: Inventory;
  readonly #setup: ClusterSetup | undefined;
  readonly #workloads = new Map<string, PodFacts>();
  #steps = new Map<number, Map<string, PlacedSample[]>>();
  #stepMs = 1;

  constructor(inventory: Inventory, setup?: ClusterSetup) {
    this.#inventory = inventory;
    this.#setup = setup;
    for (const pod of inventory.pods.values())
      this.#workloads.set(`${pod.namespace}/${pod.workload}`, pod).set(pod.key, pod);
  }

  static async open(setup: ClusterSetup): Promise<Past> {
    const [client, inventory] = [await setup.connect(), new Inventory(setup)];
    await inventory.read(client).finally(() => client.close());
    return new Past(inventory, setup);
  }

  /** For meters whose cluster is not followed. */
  static unknown(): Past {
    return new Past(new Inventory({ installation: "", services: [] }));
  }

  async load(range: TimeRange, signal: AbortSignal): Promise<void> {
    const samples = (await this.#setup?.cadvisor?.between(range, signal)) ?? [];
    const steps = [...groupBy(samples, ({ from }) => from)];
    this.#steps = new Map(steps.map(([from, own]) => [from, groupBy(own, ({ node }) => node)]));
    this.#stepMs = range.stepMs;
  }

  /** `undefined` where no cluster is followed. */
  has(node: string): boolean | undefined {
    return this.#setup && this.#inventory.nodes.has(node);
  }

  isRunning(node: string, time: number): boolean | undefined {
    return this.#steps.get(time - (time % this.#stepMs))?.has(node);
  }

  nodesIn({ environment, metering, curves }: Sources, span: Span): NodeWindow[] {
    const step = this.#steps.get(span.from);
    const known = [...(step?.keys() ?? [])].filter((name) => this.#inventory.nodes.has(name));
    return [...new Set([...known, ...metering.subjects("node", environment)])].map((name) => {
      const machine = this.#inventory.nodes.get(name) ?? unknownMachine(name);
      const samples = step?.get(name) ?? [];
      const metered = metering.over({ kind: "node", environment, subject: name }, span);
      return {
        machine,
        curve: curves.of(environment, machine),
        presence: known.includes(name) ? 1 : 0,
        metered,
        rawWatts: metered?.watts,
        usedCores: samples.find(({ of }) => of === name)?.cores,
        consumers: samples.filter(({ of }) => of !== name).map((sample) => this.#consumerOf(sample)),
      };
    });
  }

  #consumerOf({ of, cores, memoryBytes }: PlacedSample): Consumer {
    const [namespace = "", workload = ""] = of.replace(SUFFIX, "").split("/");
    const like = this.#workloads.get(of) ?? this.#workloads.get(`${namespace}/${workload}`);
    const service = this.#setup?.services.find(
      (known) => known.namespace === namespace && (known.workload ?? known.name) === workload,
    );
    const {
      part = OF_A_JOB.test(of) ? "job" : "service",
      name = service?.name ?? workload,
      isConfigured = service !== undefined,
      reservedCores = 0,
      gpus = 0,
    } = like ?? {};
    return { part, namespace, name, isConfigured, reservedCores, gpus, presence: 1, cores, memoryBytes };
  }
}
