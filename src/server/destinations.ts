// Opens the destinations of notifications that the configuration names.
import { under } from "../formats/input-error.ts";
import type { DestinationType, Sender } from "../jobs/notify/destinations/sender.ts";
import type { DirectoryEntry } from "../jobs/notify/directory.ts";
import { checkOptions } from "../plugins/loader/options.ts";
import type { PluginHost } from "./plugin-host.ts";

/** Its secrets are read anew each time, so that a rotated one takes effect. */
export async function openDestination(host: PluginHost, name: string): Promise<Sender> {
  const { notifications, baseDirectory } = host.configuration;
  const entry = notifications[name];
  if (!entry) throw new Error(`there is no destination "${name}"`);
  const { type, written } = await split(entry);
  return type.open(await host.resolve(["notifications", name], written, type.options), baseDirectory);
}

/** As far as can be done without their secrets. */
export async function checkDestinationOptions({ configuration }: PluginHost): Promise<void> {
  for (const [name, entry] of Object.entries(configuration.notifications)) {
    const { type, written } = await split(entry);
    const { problems } = await checkOptions(type, written);
    if (problems.length > 0) throw configuration.document.error(under(["notifications", name], problems));
  }
}

async function split(entry: DirectoryEntry): Promise<{ type: DestinationType; written: unknown }> {
  const { type, jobs: _jobs, environments: _environments, retryFor: _retryFor, ...written } = entry;
  const { DESTINATION_TYPES } = await import("../jobs/notify/destinations/types.ts");
  return { type: DESTINATION_TYPES[type], written };
}
