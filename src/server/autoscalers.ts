// The autoscalers of a server, one for each cluster.
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { Overrides } from "../capacity/controller/overrides.ts";
import { Autoscaler } from "../capacity/driver/autoscaler.ts";
import { AutoscalerMetrics } from "../capacity/driver/metrics.ts";
import type { PowerCurve } from "../contracts/power-curve.ts";
import { errorText } from "../formats/thrown.ts";
import { sleep } from "../time/waiting.ts";
import { type AutoscalerSpec, autoscalersIn } from "./capacity-sections.ts";
import type { Environments } from "./environments.ts";
import { openFleet } from "./fleet.ts";
import type { PluginHost } from "./plugin-host.ts";

const RECONNECT_MS = 10_000;

export interface Post {
  spec: AutoscalerSpec;
  autoscaler?: Autoscaler;
  /** Why there is none yet. */
  obstacle?: string;
}

interface Parts {
  registry: Registry;
  journal: Logger;
  overrides?: () => Overrides;
  curveOf?: (environment: string, node: string) => PowerCurve | undefined;
}

/** A mistake in the configuration throws now. A cluster that cannot be found is tried again, and holds up no job. */
export async function prepareAutoscalers(
  host: PluginHost,
  environments: Environments,
  { registry, journal, curveOf, overrides }: Parts,
): Promise<{ posts: Post[]; run(signal: AbortSignal): Promise<unknown> }> {
  const posts = autoscalersIn(host.configuration).map((spec): Post => ({ spec }));
  const runners = posts.map(async (post) => {
    const { environment, groups, headroom, mode, providers } = post.spec;
    const setup = {
      fleet: await openFleet(host, providers, groups),
      settings: post.spec,
      specs: groups,
      demand: () => headroom,
      curveOf: (node: string) => curveOf?.(environment, node),
      overrides,
      acts: mode === "act",
      journal: journal.child({ autoscaler: environment }),
      metrics: new AutoscalerMetrics(registry, { environment }),
    };
    return async (signal: AbortSignal): Promise<void> => {
      while (!signal.aborted) {
        try {
          const client = await environments.connect(environment);
          post.autoscaler = new Autoscaler({ ...setup, client });
          await post.autoscaler.run(signal).finally(() => client.close());
        } catch (error) {
          if (post.obstacle !== errorText(error))
            setup.journal.warn(`the autoscaler cannot start: ${errorText(error)}`);
          post.obstacle = errorText(error);
          await sleep(RECONNECT_MS, signal).catch(() => undefined);
        }
      }
    };
  });
  const ready = await Promise.all(runners);
  return { posts, run: (signal) => Promise.all(ready.map((run) => run(signal))) };
}

/** That of the slowest group, once a node has been seen to start. */
export function observedBootMs(posts: readonly Post[], environment: string): number | undefined {
  const groups = posts.find(({ spec }) => spec.environment === environment)?.autoscaler?.report?.groups ?? [];
  const times = groups.flatMap(({ bootMs }) => bootMs ?? []);
  return times.length > 0 ? Math.max(...times) : undefined;
}
