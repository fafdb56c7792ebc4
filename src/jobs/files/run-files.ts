// All that a run does with files. It is loaded only for a run that has some.
import { errorText } from "../../formats/thrown.ts";
import { type CheckoutRecord, Checkouts } from "./checkouts.ts";
import { collectArtifacts, saveCache } from "./collection.ts";
import { Delivery, GONE, SpoiltByCache } from "./delivery.ts";
import type { FilePlan } from "./plan.ts";
import type { FileService } from "./service.ts";
import type { AttemptFiles } from "./state.ts";
import { artifactsKey, cacheKey } from "./store.ts";
import type { Site } from "./transfer.ts";

/** Each call may be repeated. One that fails as `unreachable` is worth it. */
export class RunFiles {
  readonly #service: FileService;
  readonly #checkouts: Checkouts;
  readonly #job: string;

  constructor(service: FileService, record: CheckoutRecord, job: string) {
    this.#service = service;
    this.#checkouts = new Checkouts(service, record);
    this.#job = job;
  }

  /** Comes before an attempt is created, so that no Pod waits for git. Gives the commit. */
  async prepare({ checkout, inputs }: FilePlan, signal: AbortSignal): Promise<string | undefined> {
    for (const { task, attempt, isKept } of inputs)
      if (isKept && !(await this.#service.store.has(artifactsKey(attempt))))
        throw new Error(`the artifacts of ${task} could not be sent: ${GONE}`);
    return checkout && (await this.#checkouts.get(checkout, signal)).commit;
  }

  /** `platform` is what else a cache's contents depend on. */
  async deliver(
    site: Site,
    { checkout, inputs, caches }: FilePlan,
    platform: unknown,
  ): Promise<AttemptFiles> {
    const checkoutKey = checkout && (await this.#checkouts.get(checkout, site.signal)).key;
    const order = { job: this.#job, checkoutKey, inputs, caches, platform };
    try {
      return await new Delivery(this.#service, site, order).send();
    } catch (error) {
      if (error instanceof SpoiltByCache) return { stuck: { reason: error.message, isWorthRepeating: true } };
      throw error;
    }
  }

  async keepArtifacts(site: Site, attempt: string, { artifacts: paths }: FilePlan): Promise<AttemptFiles> {
    return paths.length === 0 ? {} : await collectArtifacts(this.#service, site, { attempt, paths });
  }

  /** It never fails, and has one try: a cache is not worth a run's delay. */
  async keepCaches(site: Site, plan: FilePlan, { caches: uses = [] }: AttemptFiles): Promise<AttemptFiles> {
    const [caches, warnings] = [[...uses], [] as string[]];
    for (const [index, { paths }] of plan.caches.entries()) {
      const { digest, status } = uses[index] ?? {};
      if (digest === undefined || status !== "missed") continue;
      try {
        await saveCache(this.#service, site, { key: cacheKey(this.#job, digest), paths });
        caches[index] = { digest, status: "saved" };
      } catch (error) {
        warnings.push(errorText(error));
      }
    }
    return { caches, warnings };
  }
}
