// cluster-autoscaler's Lease, by the rules of client-go, so that the two never act at once.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import { statusOf } from "../../clients/kubernetes/errors.ts";
import { errorText } from "../../formats/thrown.ts";
import { sleep } from "../../time/waiting.ts";
import type { Settings } from "../settings.ts";

interface Lease {
  metadata: { name: string; resourceVersion?: string };
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

function leasesIn({ namespace }: Settings): string {
  return `/apis/coordination.k8s.io/v1/namespaces/${encodeURIComponent(namespace)}/leases`;
}

/** The host name of the autoscaler that is in charge, as far as that can be read. */
export async function leaderHost(client: KubernetesClient, settings: Settings): Promise<string | undefined> {
  const path = `${leasesIn(settings)}/${encodeURIComponent(settings.leaderElectResourceName)}`;
  const lease = await client.find<Lease>(path).catch(() => undefined);
  return lease?.spec?.holderIdentity?.replace(/_[^_]*$/, "");
}

export class Leader {
  /** Rises each time that the Lease is taken from another holder, or from none. */
  term = 0;
  /** Why this process does not lead. */
  obstacle = "the Lease has not been asked for yet";
  isOutOfReach = false;
  readonly #client: KubernetesClient;
  readonly #settings: Settings;
  readonly #identity = `${hostname()}_${randomUUID()}`;
  readonly #path: string;
  #renewedAt = { steady: -Infinity, wall: -Infinity };
  /** Another holder's clock is not ours, so its Lease runs from when we saw it change. */
  #seen = { record: "", at: 0 };
  #trying: Promise<void> | undefined;

  constructor(client: KubernetesClient, settings: Settings) {
    this.#client = client;
    this.#settings = settings;
    this.#path = leasesIn(settings);
  }

  /** By both clocks, since the steady one stands still while a machine is suspended. */
  get leads(): boolean {
    const age = Math.max(performance.now() - this.#renewedAt.steady, Date.now() - this.#renewedAt.wall);
    return age < this.#settings.leaderElectRenewDeadline;
  }

  /** A long plan may have kept the Lease from being renewed, and that alone must not waste the plan. */
  async confirm(term: number): Promise<boolean> {
    if (!this.leads) await this.#try();
    return this.leads && this.term === term;
  }

  async run(signal: AbortSignal, onChange: () => void): Promise<void> {
    for (
      let known = this.obstacle;
      !signal.aborted;
      await sleep(this.#settings.leaderElectRetryPeriod, signal).catch(() => undefined)
    ) {
      await this.#try();
      const standing = this.leads ? "" : this.obstacle;
      if (standing !== known) onChange();
      known = standing;
    }
  }

  /** Lets a successor begin at once. */
  async resign(): Promise<void> {
    await this.#trying;
    this.#renewedAt = { steady: -Infinity, wall: -Infinity };
    const call = { timeoutMs: 1500 };
    const lease = await this.#client.find<Lease>(this.#own, call);
    if (lease?.spec?.holderIdentity !== this.#identity) return;
    const spec = { ...lease.spec, holderIdentity: "", leaseDurationSeconds: 1 };
    await this.#client.request("PUT", this.#own, { ...call, body: { ...lease, spec } });
  }

  get #own(): string {
    return `${this.#path}/${encodeURIComponent(this.#settings.leaderElectResourceName)}`;
  }

  #try(): Promise<void> {
    return (this.#trying ??= this.#takeOrRenew()
      .catch((error: unknown) => {
        this.isOutOfReach = statusOf(error) !== 409;
        this.obstacle = this.isOutOfReach
          ? `the Lease is out of reach: ${errorText(error)}`
          : "another process was quicker to the Lease";
      })
      .finally(() => {
        this.#trying = undefined;
      }));
  }

  async #takeOrRenew(): Promise<void> {
    const {
      leaderElectResourceName: name,
      leaderElectLeaseDuration,
      leaderElectRenewDeadline,
    } = this.#settings;
    const call = { timeoutMs: leaderElectRenewDeadline / 2 };
    const lease = await this.#client.find<Lease>(this.#own, call);
    const {
      holderIdentity,
      leaseDurationSeconds = 0,
      acquireTime,
      leaseTransitions = -1,
    } = lease?.spec ?? {};
    this.isOutOfReach = false;
    const began = { steady: performance.now(), wall: Date.now() };
    const record = JSON.stringify(lease?.spec ?? "none");
    if (record !== this.#seen.record) this.#seen = { record, at: began.steady };
    const isOurs = holderIdentity === this.#identity;
    if (holderIdentity && !isOurs) this.#renewedAt = { steady: -Infinity, wall: -Infinity };
    if (holderIdentity && !isOurs && began.steady - this.#seen.at < leaseDurationSeconds * 1000) {
      this.obstacle = `${holderIdentity} holds the Lease ${name}`;
      return;
    }
    const now = new Date(began.wall).toISOString().replace("Z", "000Z");
    const spec = {
      holderIdentity: this.#identity,
      leaseDurationSeconds: Math.ceil(leaderElectLeaseDuration / 1000),
      acquireTime: isOurs ? acquireTime : now,
      renewTime: now,
      leaseTransitions: leaseTransitions + Number(!isOurs),
    };
    const body = { metadata: { name }, ...lease, spec };
    await this.#client.request(lease ? "PUT" : "POST", lease ? this.#own : this.#path, { ...call, body });
    if (!isOurs) this.term++;
    this.#renewedAt = began;
  }
}
