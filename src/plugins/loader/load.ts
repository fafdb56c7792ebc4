import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Plugin, PluginKind } from "../../contracts/plugin.ts";
import { suggest } from "../../formats/suggestion.ts";
import { errorCode, errorText } from "../../formats/thrown.ts";
import { isMapping } from "../../formats/validation.ts";

type Loader = () => Promise<{ default?: unknown }>;

/** Built-ins by the kinds that they provide. Each is loaded only when it is used. */
const BUILT_IN: { name: string; kinds: PluginKind[]; load: Loader }[] = [
  { name: "env", kinds: ["config"], load: () => import("../config/index.ts") },
  { name: "local", kinds: ["envBuilder", "envRunner"], load: () => import("../local/index.ts") },
  { name: "kubernetes", kinds: ["envBuilder", "envRunner"], load: () => import("../kubernetes/index.ts") },
  { name: "docker", kinds: ["envBuilder", "envRunner"], load: () => import("../docker/index.ts") },
  { name: "database", kinds: ["log"], load: () => import("../log/index.ts") },
  { name: "database", kinds: ["metric"], load: () => import("../metric/index.ts") },
  { name: "fair", kinds: ["queue"], load: () => import("../queue/index.ts") },
  { name: "calendar", kinds: ["scheduler"], load: () => import("../scheduler/index.ts") },
  { name: "aws", kinds: ["provider"], load: () => import("../aws/index.ts") },
  { name: "command", kinds: ["provider"], load: () => import("../command/index.ts") },
  { name: "metal", kinds: ["provider"], load: () => import("../metal/index.ts") },
  { name: "ipmi", kinds: ["meter"], load: () => import("../meters/ipmi.ts") },
  { name: "redfish", kinds: ["meter"], load: () => import("../meters/redfish.ts") },
  { name: "snmp", kinds: ["meter"], load: () => import("../meters/snmp/index.ts") },
  { name: "http", kinds: ["meter"], load: () => import("../meters/http/index.ts") },
  { name: "prometheus", kinds: ["meter"], load: () => import("../meters/prometheus/index.ts") },
];

export class PluginLoadError extends Error {}

export function builtInNames(kind: PluginKind): string[] {
  return BUILT_IN.filter(({ kinds }) => kinds.includes(kind)).map(({ name }) => name);
}

/** `specifier` is a built-in's name, a path or an npm package; the last two are found from `baseDirectory`. */
export async function loadPlugin<Kind extends PluginKind>(
  kind: Kind,
  specifier: string,
  baseDirectory: string,
): Promise<Plugin<Kind>> {
  const builtIn = BUILT_IN.find(({ name, kinds }) => name === specifier && kinds.includes(kind));
  const module = await (builtIn?.load() ?? importModule(kind, specifier, baseDirectory));
  const plugin: Partial<Plugin> | undefined = [module.default]
    .flat()
    .filter(isMapping)
    .find((entry) => entry.kind === kind);
  if (typeof plugin?.create !== "function" || typeof plugin.name !== "string") {
    throw new PluginLoadError(`the default export of ${specifier} holds no {kind: "${kind}", name, create}`);
  }
  return plugin as Plugin<Kind>;
}

async function importModule(kind: PluginKind, specifier: string, baseDirectory: string): ReturnType<Loader> {
  const { resolve } = await import("import-meta-resolve");
  try {
    return (await import(resolve(specifier, pathToFileURL(join(baseDirectory, "/")).href))) as {
      default?: unknown;
    };
  } catch (error) {
    const isBare = /^\w[\w-]*$/.test(specifier) && errorText(error).includes(`'${specifier}'`);
    if (isBare && errorCode(error) === "ERR_MODULE_NOT_FOUND") {
      const remedy = suggest(specifier, builtInNames(kind));
      throw new PluginLoadError(
        `"${specifier}" is neither built in nor a package installed in ${baseDirectory}; ${remedy}`,
      );
    }
    throw new PluginLoadError(`${specifier} could not be loaded: ${errorText(error)}`);
  }
}
