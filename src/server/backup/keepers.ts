import type { Log } from "../../contracts/log.ts";
import type { Metric } from "../../contracts/metric.ts";
import type { Configuration } from "../configuration.ts";
import type { DataDirectory } from "../data-directory.ts";
import { PluginHost } from "../plugin-host.ts";

export interface Keepers {
  log: Log;
  metric: Metric;
}

/** Opens the plugins that keep data, as the server would. */
export async function withKeepers<T>(
  configuration: Configuration,
  {
    data,
    installation,
    databaseUrl,
  }: { data: DataDirectory; installation: string; databaseUrl: string | undefined },
  use: (keepers: Keepers) => Promise<T>,
): Promise<T> {
  const server = { databaseUrl, pin: async (_name: string, value: string) => value };
  const host = new PluginHost(configuration, { installation, stateDirectory: data.file("plugins"), server });
  try {
    return await use({
      log: await host.create(host.useOf("log")),
      metric: await host.create(host.useOf("metric")),
    });
  } finally {
    await host.close();
  }
}
