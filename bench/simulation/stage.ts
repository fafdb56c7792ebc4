// Plays the hardware and the kubelets of a scenario behind a real API server. It decides nothing.
import type { V1Pod } from "@kubernetes/client-node";
import { corePath, type KubernetesClient } from "../../src/clients/kubernetes/client.ts";
import { statusOf } from "../../src/clients/kubernetes/errors.ts";
import { wattsAt } from "../../src/contracts/power-curve.ts";
import type { NodeSpec, ServiceSpec } from "../../src/simulation/scenario/scenario.ts";

const [NODES, PODS] = ["/api/v1/nodes", corePath("default", "pods")];
const FAKE_REDFISH = new URL("../../test/support/fake-redfish.ts", import.meta.url).href;

interface Bmc {
  uuid: string;
  power: string;
  options: object;
  stop(): Promise<void>;
}

interface Machine {
  spec: NodeSpec;
  bmc: Bmc;
  isReady: boolean;
  starts: number[];
}

export class Stage {
  readonly machines: Machine[] = [];
  ready: V1Pod[] = [];
  readonly #client: KubernetesClient;
  readonly #pod: ServiceSpec["pod"];
  readonly #boundAt = new Map<string, number>();

  constructor(client: KubernetesClient, pod: ServiceSpec["pod"]) {
    [this.#client, this.#pod] = [client, pod];
  }

  async add(spec: NodeSpec): Promise<void> {
    const { startFakeRedfish } = (await import(FAKE_REDFISH)) as {
      startFakeRedfish: (settings: object) => Promise<Bmc>;
    };
    const starts: number[] = [];
    const onPower = (power: string): unknown => power === "On" && starts.push(Date.now());
    const machine = {
      spec,
      starts,
      isReady: true,
      bmc: await startFakeRedfish({ shutdownMs: spec.stopTime, onPower }),
    };
    const metadata = { name: spec.name, labels: { "kubernetes.io/hostname": spec.name } };
    this.machines.push(machine);
    await this.#client.request("POST", NODES, { body: { metadata, status: nodeStatus(machine) } });
  }

  /** Moves boots, shutdowns, and the starts and ends of Pods on. */
  async advance(): Promise<void> {
    for (const machine of this.machines) {
      const { spec, bmc, starts } = machine;
      const isReady = bmc.power === "On" && Date.now() >= (starts.at(-1) ?? 0) + spec.bootTime;
      if (isReady === machine.isReady) continue;
      machine.isReady = isReady;
      await this.#client.request("PATCH", `${NODES}/${spec.name}/status`, {
        body: { status: nodeStatus(machine) },
      });
    }
    const { items } = await this.#client.request<{ items: V1Pod[] }>("GET", PODS);
    this.ready = items.filter(
      ({ metadata, status }) => status?.phase === "Running" && !metadata?.deletionTimestamp,
    );
    for (const pod of items)
      await this.#advancePod(pod).catch((error: unknown) => {
        if (statusOf(error) !== 404) throw error;
      });
  }

  /** As the simulator counts it. */
  serve(load: number): { served: number; watts: number } {
    const served = Math.min(load, this.ready.length * this.#pod.cpu);
    const draws = this.machines.map(({ spec, bmc, isReady }) => {
      if (bmc.power !== "On") return spec.offWatts;
      const here = this.ready.filter((pod) => pod.spec?.nodeName === spec.name).length;
      return wattsAt(spec, isReady ? here && (here * served) / this.ready.length / spec.cpu : 0.5);
    });
    return { served, watts: draws.reduce((sum, watts) => sum + watts, 0) };
  }

  async close(): Promise<void> {
    for (const { bmc } of this.machines) await bmc.stop();
    await this.#client.request("DELETE", PODS, { query: { gracePeriodSeconds: 0 } });
    for (const { spec } of this.machines) await this.#client.request("DELETE", `${NODES}/${spec.name}`);
  }

  async #advancePod({ metadata: { name = "", deletionTimestamp } = {}, spec, status }: V1Pod): Promise<void> {
    const now = Date.now();
    if (deletionTimestamp) {
      if (now >= new Date(deletionTimestamp).getTime())
        await this.#client.request("DELETE", `${PODS}/${name}`, { query: { gracePeriodSeconds: 0 } });
      return;
    }
    if (!spec?.nodeName || status?.phase === "Running") return;
    const boundAt = this.#boundAt.get(name) ?? now;
    this.#boundAt.set(name, boundAt);
    if (now < boundAt + this.#pod.startTime) return;
    const conditions = [{ type: "Ready", status: "True", lastTransitionTime: new Date(now) }];
    const body = { status: { phase: "Running", startTime: new Date(boundAt), conditions } };
    await this.#client.request("PATCH", `${PODS}/${name}/status`, { body });
  }
}

function nodeStatus({ spec: { cpu, memory, pods }, bmc, isReady, starts }: Machine): object {
  const allocatable = { cpu: String(cpu), memory: String(memory), pods: String(pods) };
  const times = { lastTransitionTime: new Date(), lastHeartbeatTime: new Date() };
  return {
    allocatable,
    capacity: allocatable,
    conditions: [{ type: "Ready", status: isReady ? "True" : "Unknown", ...times }],
    nodeInfo: { systemUUID: bmc.uuid, bootID: `boot-${starts.length}` },
  };
}
