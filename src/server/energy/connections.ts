import { readAccess } from "../../clients/http/access.ts";
import { openPrometheus, type PrometheusClient } from "../../clients/prometheus/client.ts";
import { Pushgateway } from "../../energy/pushgateway.ts";
import { CONNECTION_SCHEMAS } from "../../energy/settings/connections.ts";
import type { SiteSpec } from "../../energy/settings/sections.ts";
import type { Path } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";
import type { Options } from "../../plugins/kubernetes/options.ts";
import type { Environments } from "../environments.ts";
import type { PluginHost } from "../plugin-host.ts";

interface ClusterMetrics {
  prometheus?: PrometheusClient;
  labels: Record<string, string>;
  /** Where its environment reads usage from. */
  usage?: SiteSpec["usage"];
}

export interface Connections {
  pushgateway: Pushgateway | undefined;
  of(environment: string): ClusterMetrics;
  /** The environment's own Prometheus, else the common one. `path` is the setting that needs it. */
  require(path: Path, environment?: string): PrometheusClient;
  close(): Promise<void>;
}

export async function openConnections(host: PluginHost, environments: Environments): Promise<Connections> {
  const { energy, energySpecs, baseDirectory, document } = host.configuration;
  const blame =
    (path: Path) =>
    (error: unknown): never => {
      throw document.error([{ path, message: errorText(error) }]);
    };
  let common: PrometheusClient | undefined;
  if (energy.prometheus) {
    const path = ["energy", "prometheus"];
    const options = await host.resolve(path, energy.prometheus, CONNECTION_SCHEMAS.prometheus);
    common = await openPrometheus(options, baseDirectory).catch(blame(path));
  }
  let pushgateway: Pushgateway | undefined;
  if (energy.pushgateway) {
    const path = ["energy", "pushgateway"];
    const options = await host.resolve(path, energy.pushgateway, CONNECTION_SCHEMAS.pushgateway);
    pushgateway = new Pushgateway(await readAccess(options, baseDirectory).catch(blame(path)), options.job);
  }
  const own = new Map<string, ClusterMetrics>();
  for (const name of energySpecs.clusters) {
    const { prometheus, metricsServer } = (await environments.optionsOf(name)) as Options;
    own.set(name, {
      prometheus: prometheus
        ? await openPrometheus(prometheus, baseDirectory).catch(blame(["environments", name, "prometheus"]))
        : common,
      labels: prometheus?.labels ?? {},
      usage: prometheus ? "prometheus" : metricsServer ? "metrics-server" : undefined,
    });
  }
  const all = [common, ...[...own.values()].map(({ prometheus }) => prometheus)];
  return {
    pushgateway,
    of: (environment) => own.get(environment) ?? { prometheus: common, labels: {} },
    require: (path, environment) =>
      (environment === undefined ? all.find(Boolean) : (own.get(environment)?.prometheus ?? common)) ??
      blame(path)("this needs a Prometheus; name one in energy.prometheus"),
    close: async () => {
      for (const connection of [...all, pushgateway]) await connection?.close();
    },
  };
}
