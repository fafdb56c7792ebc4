// Opens what the configuration says of energy. A mistake in it throws now; nothing is asked of the outside yet.
import { resolve } from "node:path";
import type { PrometheusClient } from "../../clients/prometheus/client.ts";
import type { Journal } from "../../contracts/journal.ts";
import { Cadvisor } from "../../energy/cluster/cadvisor.ts";
import { Cluster } from "../../energy/cluster/cluster.ts";
import { Curves } from "../../energy/curves/curves.ts";
import type { Estate } from "../../energy/estate.ts";
import { Learned } from "../../energy/history/learned.ts";
import { Metering, type OpenMeter } from "../../energy/metering/metering.ts";
import type { RateSpec } from "../../energy/settings/rates.ts";
import type { SiteSpec } from "../../energy/settings/sections.ts";
import { Cooling, type LearnedPue } from "../../energy/site/cooling.ts";
import { queryRate, type Rate, timeOfDayRate } from "../../energy/site/rate.ts";
import type { Site } from "../../energy/site/site.ts";
import { formatPath, type Path } from "../../formats/input-error.ts";
import type { Environments } from "../environments.ts";
import type { PluginHost } from "../plugin-host.ts";
import { type Connections, openConnections } from "./connections.ts";

export async function openEstate(
  host: PluginHost,
  environments: Environments,
  journal: Journal,
): Promise<Estate> {
  const { energy, energySpecs: specs } = host.configuration;
  const connections = await openConnections(host, environments);
  const rates = new Rates(host, connections);
  const clusters = new Map(
    specs.clusters.map((name) => [name, clusterOf(name, host, environments, connections)]),
  );
  const meters: OpenMeter[] = [];
  for (const spec of specs.meters) meters.push({ spec, meter: await host.create(host.meterUse(spec.name)) });
  const metering = new Metering(
    meters,
    (environment, node) => clusters.get(environment)?.inventory.isRunning(node),
    journal,
  );
  const common = await rates.site(energy, ["energy"]);
  const sites = new Map<string, Site>();
  for (const [name, own] of Object.entries(energy.clusters ?? {}))
    sites.set(name, await rates.site(own, ["energy", "clusters", name], common, name));
  return {
    windowMs: energy.window,
    currency: energy.currency,
    environments: [...new Set([...specs.clusters, ...specs.meters.map(({ environment }) => environment)])],
    clusters,
    metering,
    curves: new Curves(energy.curves, new Learned("node"), metering),
    services: specs.services.map((spec) => {
      const path = ["services", spec.name, "load"];
      // An old value must not stand in for a missing one.
      const load = spec.load && queryRate(connections.require(path, spec.environment), spec.load, 1, 0);
      return { spec, load: load ? rates.add(path, load) : undefined };
    }),
    serviceModels: new Learned("service"),
    pueModels: rates.pueModels,
    siteOf: (environment) => sites.get(environment) ?? common,
    rates: rates.all,
    pushgateway: connections.pushgateway,
    journal,
    close: () => connections.close(),
  };
}

function clusterOf(
  environment: string,
  host: PluginHost,
  environments: Environments,
  connections: Connections,
): Cluster {
  const { energy, energySpecs } = host.configuration;
  const own = energy.clusters?.[environment];
  const { prometheus, labels, usage: implied } = connections.of(environment);
  const usage = own?.usage ?? energy.usage ?? implied;
  if (usage === "prometheus")
    connections.require(
      own?.usage ? ["energy", "clusters", environment, "usage"] : ["energy", "usage"],
      environment,
    );
  return new Cluster({
    environment,
    installation: host.installation,
    services: energySpecs.services.filter((service) => service.environment === environment),
    connect: () => environments.connect(environment),
    usage,
    prometheus,
    cadvisor: prometheus && new Cadvisor(prometheus, labels, own?.nodeLabel ?? energy.nodeLabel ?? "node"),
  });
}

class Rates {
  readonly all = new Map<string, Rate>();
  readonly pueModels = new Learned<LearnedPue>("facility");
  readonly #host: PluginHost;
  readonly #connections: Connections;

  constructor(host: PluginHost, connections: Connections) {
    this.#host = host;
    this.#connections = connections;
  }

  add(path: Path, rate: Rate): Rate {
    this.all.set(formatPath(path), rate);
    return rate;
  }

  async site(
    { price, carbon, pue }: SiteSpec,
    path: Path,
    common?: Site,
    environment?: string,
  ): Promise<Site> {
    const open = async (spec: RateSpec | undefined, ...keys: string[]): Promise<Rate | undefined> => {
      const place = [...path, ...keys];
      return spec === undefined
        ? undefined
        : this.add(place, await this.#open(spec, () => this.#connections.require(place, environment)));
    };
    return {
      price: (await open(price, "price")) ?? common?.price,
      carbon: (await open(carbon, "carbon")) ?? common?.carbon,
      pue:
        typeof pue === "object"
          ? new Cooling(pue, await open(pue.temperature, "pue", "temperature"), this.pueModels)
          : (pue ?? common?.pue ?? 1),
    };
  }

  async #open(spec: RateSpec, prometheus: () => PrometheusClient): Promise<Rate> {
    if (typeof spec === "number") return { at: () => spec };
    if (spec.query) return queryRate(prometheus(), spec.query, spec.scale);
    if (!spec.file) return timeOfDayRate(spec);
    const { fileRate } = await import("../../energy/site/file-rate.ts");
    return await fileRate(resolve(this.#host.configuration.baseDirectory, spec.file), spec);
  }
}
