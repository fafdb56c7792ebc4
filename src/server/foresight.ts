// Joins the jobs and the scalers to the autoscalers.
import type { ExpectedDemand, FavouredNode } from "../contracts/demand.ts";
import { demandOfScalers } from "../coordination/forecast-demand.ts";
import { KnownWork, type WorkSources } from "../coordination/known-work.ts";
import { LookAhead } from "../coordination/look-ahead.ts";
import type { Estate } from "../energy/estate.ts";
import { remember } from "../formats/maps.ts";
import { errorText } from "../formats/thrown.ts";
import type { Store } from "../store/store.ts";
import { Repeater } from "../time/repeating.ts";
import { sleep } from "../time/waiting.ts";
import type { Post } from "./autoscalers.ts";
import type { Bulletins } from "./bulletins.ts";
import type { Environments } from "./environments.ts";
import type { PluginHost } from "./plugin-host.ts";
import type { Scalers } from "./scalers.ts";

const EVERY_MS = 2000;
/** A pass is followed by a rest of so many times its length, which bounds its share of a core. */
const REST = 20;
const LONGEST_REST_MS = 15_000;
const REMIND_MS = 600_000;

interface Parts {
  sources: Omit<WorkSources, "clusterOf"> & { environments: Environments };
  store: Store;
  estate: Estate;
  posts: readonly Post[];
  bulletins: Bulletins;
  scalers: Scalers;
  onRelease: () => void;
}

export class Foresight {
  readonly #parts: Parts;
  readonly #lookAhead: LookAhead;
  readonly #loop = new Repeater();
  readonly #addresses = new Map<string, Promise<string | undefined>>();
  #warnedAt = -Infinity;

  constructor({ installation, configuration }: PluginHost, parts: Parts) {
    const { sources, store, estate, posts, onRelease } = parts;
    const onError = (error: unknown): void => this.#warn(error);
    this.#parts = parts;
    this.#lookAhead = new LookAhead({
      store,
      work: new KnownWork({ ...sources, clusterOf: (name) => this.#clusterOf(name) }, onError),
      installation,
      hasAutoscalers: posts.length > 0,
      prefer: configuration.energy.prefer,
      siteOf: (environment) => estate.siteOf(environment),
      sightOf: (cluster) => {
        const post = posts.find(({ spec }) => spec.environment === cluster && spec.mode === "act");
        const { idle, report, snapshot } = post?.autoscaler ?? {};
        const view = !idle && report && snapshot ? { report, snapshot } : undefined;
        return post && { view, otherDemand: () => this.#otherDemandOn(post) };
      },
      onRelease,
      onError,
    });
  }

  demandOn(post: Post): ExpectedDemand[] {
    const snapshot = post.autoscaler?.snapshot;
    const ofJobs = snapshot ? this.#lookAhead.demandOn(post.spec.environment, snapshot) : [];
    return [...this.#otherDemandOn(post), ...ofJobs];
  }

  async favouredIn(environment: string): Promise<FavouredNode[] | undefined> {
    const cluster = await this.#clusterOf(environment);
    return cluster === undefined ? undefined : this.#parts.bulletins.of(cluster)?.favoured;
  }

  wake(): void {
    this.#loop.wake();
  }

  async run(signal: AbortSignal): Promise<void> {
    const pass = async (): Promise<number> => {
      const began = performance.now();
      await this.#parts.bulletins.exchange();
      const isUrgent = await this.#lookAhead.pass();
      const tookMs = performance.now() - began;
      // Wake-ups can come many times a second.
      await sleep(isUrgent ? tookMs : Math.min(REST * tookMs, LONGEST_REST_MS), signal);
      return isUrgent ? 0 : EVERY_MS;
    };
    await this.#loop.run(pass, { everyMs: EVERY_MS, signal, onError: (error) => this.#warn(error) });
  }

  #otherDemandOn({ spec, autoscaler }: Post): ExpectedDemand[] {
    const standings = this.#parts.scalers.standings().filter((one) => one.environment === spec.environment);
    return [...spec.headroom, ...demandOfScalers(standings, autoscaler?.snapshot.pods.values() ?? [])];
  }

  /** Several environments may be namespaces of one cluster, which has its autoscaler under the name of one. */
  async #clusterOf(environment: string): Promise<string | undefined> {
    const clusters = this.#parts.posts.map(({ spec }) => spec.environment);
    if (clusters.includes(environment)) return environment;
    if (clusters.length === 0 || this.#parts.sources.environments.typeOf(environment) !== "kubernetes")
      return undefined;
    const address = await this.#addressOf(environment);
    for (const cluster of address ? clusters : [])
      if ((await this.#addressOf(cluster)) === address) return cluster;
    return undefined;
  }

  #addressOf(environment: string): Promise<string | undefined> {
    const find = async (): Promise<string> => {
      const client = await this.#parts.sources.environments.connect(environment);
      await client.close();
      return client.access.url.href;
    };
    // Its runner and its autoscaler report the failure.
    const forgetSoon = (): undefined =>
      void setTimeout(() => this.#addresses.delete(environment), EVERY_MS).unref();
    return remember(this.#addresses, environment, () => find().catch(forgetSoon));
  }

  #warn(error: unknown): void {
    if (Date.now() - this.#warnedAt < REMIND_MS) return;
    this.#warnedAt = Date.now();
    this.#parts.estate.journal.warn(
      { cause: errorText(error) },
      "some of the coming work cannot be foreseen",
    );
  }
}
