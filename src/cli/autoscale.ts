import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { collectDefaultMetrics, Registry } from "prom-client";
import { Autoscaler } from "../capacity/driver/autoscaler.ts";
import { AutoscalerMetrics } from "../capacity/driver/metrics.ts";
import { CLUSTER_AUTOSCALER_DEFAULTS } from "../capacity/settings.ts";
import { InputError } from "../formats/input-error.ts";
import { loadConfiguration } from "../server/configuration.ts";
import { PluginHost } from "../server/plugin-host.ts";
import { readFlags } from "./autoscaler/flags.ts";
import { readProbeFlags, serveProbes } from "./autoscaler/probes.ts";
import { readSetup, requireSelectors } from "./autoscaler/setup.ts";
import { becomeService } from "./service.ts";
import type { GlobalOptions } from "./terminal.ts";

export default async function autoscale(args: string[], options: GlobalOptions): Promise<number> {
  const flags = readFlags(args);
  if (flags.operands.length > 0)
    throw new InputError(`"${flags.operands[0]}" is no flag; a switch is written like --flag=false`);
  const probeSettings = readProbeFlags(flags);
  const configuration = await loadConfiguration(options.config);
  // Nothing is created there unless a provider needs it, so that the root may be read-only.
  const stateDirectory = resolve(
    configuration.baseDirectory,
    configuration.server.data ?? ".ebbtide",
    "plugins",
  );
  const host = new PluginHost(configuration, { installation: "autoscale", stateDirectory, isService: true });
  const setup = await readSetup(flags, host, CLUSTER_AUTOSCALER_DEFAULTS);
  const acts = flags.others.get("dry-run")?.at(-1) !== "true" && setup.mode !== "observe";
  if (!setup.hasProvider && (acts || setup.groups.length === 0))
    throw new InputError("--cloud-provider: name one, such as aws, or configure `providers`");
  if (!setup.hasProvider) requireSelectors(setup.groups);

  const fleet = await setup.openFleet();
  const client = await setup.connect();
  const { journal, signal, leaveSoon } = becomeService(
    "stopping; whoever takes the Lease next carries on any drain",
  );
  const registry = new Registry();
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  const autoscaler = new Autoscaler({
    client,
    fleet,
    settings: setup.settings,
    specs: setup.groups,
    demand: () => setup.headroom,
    acts,
    journal,
    metrics: new AutoscalerMetrics(registry),
  });
  try {
    const probes = await serveProbes(autoscaler, registry, probeSettings);
    journal.info(
      { cluster: client.access.url.origin, port: (probes.address() as AddressInfo).port },
      "the autoscaler has started",
    );
    await autoscaler.run(signal);
    probes.close();
    probes.closeAllConnections();
  } finally {
    leaveSoon();
    await Promise.all([client.close(), fleet.close(), host.close()]);
  }
  return 0;
}
