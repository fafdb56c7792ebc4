import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import { statusOf } from "../../clients/kubernetes/errors.ts";
import type { PrometheusClient } from "../../clients/prometheus/client.ts";
import type { Journal } from "../../contracts/journal.ts";
import { errorText } from "../../formats/thrown.ts";
import { Repeater } from "../../time/repeating.ts";
import type { SiteSpec } from "../settings/sections.ts";
import type { Cadvisor } from "./cadvisor.ts";
import { Inventory } from "./inventory.ts";
import { Kubelets } from "./kubelets.ts";
import { METRICS_API, MetricsServer } from "./metrics-server.ts";
import type { Ownership } from "./objects.ts";
import { Usage, type UsageSource } from "./usage.ts";

const SAMPLE_MS = 15_000;
const RECONNECT_MS = 10_000;

export interface ClusterSetup extends Ownership {
  environment: string;
  connect(): Promise<KubernetesClient>;
  /** Unset: Metrics Server where the cluster has it, else the kubelets. */
  usage: SiteSpec["usage"];
  prometheus?: PrometheusClient;
  cadvisor?: Cadvisor;
}

/** What runs in one cluster, and what it uses. */
export class Cluster {
  readonly setup: ClusterSetup;
  readonly inventory: Inventory;
  readonly usage = new Usage();
  #trouble: string | undefined;

  constructor(setup: ClusterSetup) {
    this.setup = setup;
    this.inventory = new Inventory(setup);
  }

  /** Why its use is not known now. */
  get trouble(): string | undefined {
    return this.#trouble ?? this.inventory.trouble;
  }

  async run(windowMs: number, journal: Journal, signal: AbortSignal): Promise<void> {
    const onError = (error: unknown): void => {
      const cause = errorText(error);
      if (this.#trouble === undefined)
        journal.warn({ environment: this.setup.environment, cause }, "energy cannot be split among Pods");
      this.#trouble = cause;
    };
    const follow = async (client: KubernetesClient): Promise<void> => {
      let source: UsageSource | undefined;
      const sample = async (): Promise<number | void> => {
        const began = Date.now();
        // One that fails is chosen anew, since Metrics Server may have come or gone.
        const chosen = source ?? (await usageSourceOf(this.setup, client));
        source = undefined;
        this.usage.add(await sampleFrom(chosen, this.inventory, signal));
        source = chosen;
        this.#trouble = undefined;
        // The first pass may come before the list of nodes.
        return this.inventory.trouble ? 2000 : Math.max(1000, SAMPLE_MS - (Date.now() - began));
      };
      const everyMs = Math.min(SAMPLE_MS, windowMs);
      await Promise.all([
        this.inventory.run(client, signal),
        new Repeater().run(sample, { everyMs, signal, onError }),
      ]);
    };
    await new Repeater().run(
      async () => {
        const client = await this.setup.connect();
        await follow(client).finally(() => client.close());
      },
      { everyMs: RECONNECT_MS, signal, onError },
    );
  }

  forget(before: number): void {
    this.inventory.forget(before);
    this.usage.forget(before);
  }
}

export async function usageSourceOf(
  { usage, cadvisor }: ClusterSetup,
  client: KubernetesClient,
): Promise<UsageSource> {
  if (usage === "prometheus" && cadvisor) return cadvisor;
  const hasMetricsServer =
    usage === undefined &&
    (await client.readText(METRICS_API, {}).then(
      () => true,
      (error: unknown) => {
        if (statusOf(error) !== 404) throw error;
        return false;
      },
    ));
  return usage === "metrics-server" || hasMetricsServer ? new MetricsServer(client) : new Kubelets(client);
}

export async function sampleFrom(
  source: UsageSource,
  inventory: Inventory,
  signal: AbortSignal,
): ReturnType<UsageSource["sample"]> {
  const ready = [...inventory.nodes.keys()].filter((node) => inventory.isRunning(node));
  return await source.sample(ready, signal).catch((error: unknown) => {
    throw new Error(`${source.name} gave no usage: ${errorText(error)}`);
  });
}
