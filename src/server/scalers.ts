// The scalers of a server, with one driver for each cluster. Every server forecasts, and one of them writes.
import { setMaxListeners } from "node:events";
import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import { requestsOf } from "../capacity/snapshot/pod-requests.ts";
import type { PodObject } from "../capacity/snapshot/pod-schema.ts";
import { accessFields, checkAccess, readAccess } from "../clients/http/access.ts";
import type { KubernetesClient } from "../clients/kubernetes/client.ts";
import type { Estate } from "../energy/estate.ts";
import { ScalerDriver } from "../energy/scaler/driver.ts";
import { ForecastUrl } from "../energy/scaler/forecast-url.ts";
import { hasActedIn } from "../energy/scaler/memories.ts";
import type { ScalerStanding } from "../energy/scaler/standing.ts";
import type { PodNeeds } from "../energy/scaler/target.ts";
import { mapping } from "../formats/fields.ts";
import { errorText } from "../formats/thrown.ts";
import { takeDuty } from "../store/duty.ts";
import type { Lease } from "../store/lease.ts";

import type { Store } from "../store/store.ts";
import { Repeater } from "../time/repeating.ts";
import type { Environments } from "./environments.ts";
import type { PluginHost } from "./plugin-host.ts";

const WRITER = "services are scaled by";
const SOON_MS = 2000;

export interface Scalers {
  /** As the latest pass left them. */
  standings(): (ScalerStanding & { environment: string })[];
  wake(): void;
  run(signal: AbortSignal): Promise<void>;
}

interface Parts {
  store: Store;
  lease: Lease;
  estate: Estate;
  /** The longest that the cluster's nodes have lately taken to start. */
  observedBootMs: (environment: string) => number | undefined;
}

/** A mistake in the configuration throws now. */
export async function prepareScalers(
  host: PluginHost,
  environments: Environments,
  { store, lease, estate, observedBootMs }: Parts,
): Promise<Scalers> {
  const { scaler: settings, energySpecs } = host.configuration;
  const { journal } = estate;
  const forecasts = await openForecasts(host);
  const posts: { environment: string; driver: ScalerDriver; loop: Repeater }[] = [];
  for (const environment of new Set([...estate.clusters.keys(), ...environments.names])) {
    const cluster = estate.clusters.get(environment);
    if (!cluster && !(await hasActedIn(store.sql, environment))) continue;
    const driver = new ScalerDriver({
      environment,
      sql: store.sql,
      estate,
      prometheus: cluster?.setup.prometheus,
      forecasts,
      stepMs: settings.step,
      holder: `${host.installation}/${environment}`,
      className: settings.class,
      services: energySpecs.services.filter((service) => service.environment === environment),
      isFollowed: cluster !== undefined,
      bootMs: () => observedBootMs(environment) ?? settings.bootTime,
      needsOf,
      journal,
    });
    posts.push({ environment, driver, loop: new Repeater() });
  }

  const keepGoing = async (
    { environment, driver, loop }: (typeof posts)[number],
    signal: AbortSignal,
  ): Promise<void> => {
    let client: KubernetesClient | undefined;
    let trouble: string | undefined;
    const pass = async (): Promise<number | void> => {
      client ??= await environments.connect(environment);
      const term = await takeDuty(store, lease, WRITER);

      const wasOvertaken = await driver.pass({ client, term, signal });
      trouble = undefined;
      if (wasOvertaken) return SOON_MS;
    };
    const onError = (error: unknown): void => {
      const cause = errorText(error);
      if (trouble !== cause) journal.warn({ environment, cause }, "the scaler waits");
      trouble = cause;
    };
    await loop.run(pass, { everyMs: settings.every, signal, onError });
    await client?.close();
  };

  return {
    standings: () =>
      posts.flatMap(({ environment, driver }) =>
        [...driver.standings.values()].map((standing) => ({ ...standing, environment })),
      ),
    wake: () => posts.forEach(({ loop }) => loop.wake()),
    run: async (signal) => {
      // Each question to Prometheus listens to it, and Node takes more than ten listeners for a leak.
      setMaxListeners(0, signal);
      await Promise.all(posts.map((post) => keepGoing(post, signal)));
      for (const url of forecasts.values()) await url.close();
    },
  };
}

export async function openForecasts(host: PluginHost): Promise<Map<string, ForecastUrl>> {
  const { scaler, baseDirectory, document } = host.configuration;
  const forecasts = new Map<string, ForecastUrl>();
  for (const [name, written] of Object.entries(scaler.forecasts)) {
    const path = ["scaler", "forecasts", name];
    const options = await host.resolve(path, written, mapping(accessFields).superRefine(checkAccess));
    const access = await readAccess(options, baseDirectory).catch((error: unknown) => {
      throw document.error([{ path, message: errorText(error) }]);
    });
    forecasts.set(name, new ForecastUrl(access));
  }
  return forecasts;
}

export function needsOf({ spec }: V1PodTemplateSpec): PodNeeds {
  const { pods: _itself, cpu = 0, ...others } = requestsOf({ spec } as PodObject);
  return {
    requests: { ...others, cpu: cpu / 1000 },
    nodeSelector: spec?.nodeSelector,
    tolerations: spec?.tolerations as PodNeeds["tolerations"],
    nodeAffinity: spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution
      ?.nodeSelectorTerms as PodNeeds["nodeAffinity"],
  };
}
