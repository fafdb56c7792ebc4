import { Fleet } from "../capacity/driver/fleet.ts";
import type { GroupSpec } from "../capacity/group-schema.ts";
import type { NodeProvider } from "../contracts/provider.ts";
import type { PluginHost } from "./plugin-host.ts";

export async function openFleet(
  host: PluginHost,
  providers: readonly string[],
  groups: readonly GroupSpec[],
): Promise<Fleet> {
  const opened = new Map<string, NodeProvider>();
  for (const name of providers) opened.set(name, await host.create(host.providerUse(name)));
  return new Fleet(opened, groups);
}
