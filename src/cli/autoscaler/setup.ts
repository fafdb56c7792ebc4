// Joins flags, a groups file and the configuration, and refuses any mistake before anything is touched.
import { resolve } from "node:path";
import * as z from "zod";
import { Fleet } from "../../capacity/driver/fleet.ts";
import { type GroupSpec, groupsFile, nodeGroups } from "../../capacity/group-schema.ts";
import { checkSettings, readRange, type Settings, settingsShape } from "../../capacity/settings.ts";
import { KubernetesClient } from "../../clients/kubernetes/client.ts";
import { findCluster } from "../../clients/kubernetes/connection.ts";
import type { ExpectedDemand } from "../../contracts/demand.ts";
import { InputError } from "../../formats/input-error.ts";
import { suggest } from "../../formats/suggestion.ts";
import { errorText } from "../../formats/thrown.ts";
import { validate } from "../../formats/validation.ts";
import { YamlDocument } from "../../formats/yaml-document.ts";
import { loadPlugin } from "../../plugins/loader/load.ts";
import { type AutoscalerSpec, autoscalersIn } from "../../server/capacity-sections.ts";
import type { Configuration } from "../../server/configuration.ts";
import { Environments } from "../../server/environments.ts";
import { openFleet } from "../../server/fleet.ts";
import type { PluginHost } from "../../server/plugin-host.ts";
import { readFlag } from "../flags.ts";
import { type Flags, flagOf } from "./flags.ts";

export interface Setup {
  settings: Settings;
  groups: GroupSpec[];
  headroom: ExpectedDemand[];
  mode: "observe" | "act" | undefined;
  hasProvider: boolean;
  providers: string[];
  openFleet(): Promise<Fleet>;
  connect(): Promise<KubernetesClient>;
}

/** `defaults` are as they would be written. The configuration overrides them, and flags override that. */
export async function readSetup(flags: Flags, host: PluginHost, defaults: object = {}): Promise<Setup> {
  await new Environments(host).checkAll();
  return await readUncheckedSetup(flags, host, defaults);
}

/** A mistake in a plugin's options shows only when that plugin is used. */
export async function readUncheckedSetup(
  flags: Flags,
  host: PluginHost,
  defaults: object = {},
): Promise<Setup> {
  const one = (name: string): string | undefined => flags.others.get(name)?.at(-1) || undefined;
  const environments = new Environments(host);
  const spec = chooseAutoscaler(host.configuration, one("environment"));
  const settings = await readSettings({
    ...defaults,
    ...writtenFor(host.configuration, spec),
    ...flags.settings,
  });
  const file = one("groups");
  const listed = file === undefined ? undefined : await (await YamlDocument.read(file)).parse(groupsFile);
  const groups = withBounds(listed?.nodeGroups ?? spec?.groups ?? [], flags.others.get("nodes") ?? []);

  const cloud = one("cloud-provider");
  const discover = (flags.others.get("node-group-auto-discovery") ?? []).map(readDiscovery);
  const isConfigured = cloud === undefined || spec?.providers.includes(cloud);
  if (!isConfigured && cloud !== "aws")
    throw new InputError(
      `--cloud-provider=${cloud}: Ebbtide has aws, and the providers that the configuration names`,
    );
  if (isConfigured && discover.length > 0)
    throw new InputError(
      "--node-group-auto-discovery: this goes with --cloud-provider=aws; a configured provider has `discover`",
    );
  if (!isConfigured && discover.length + groups.length === 0)
    throw new InputError("--cloud-provider=aws: name groups with --nodes or --node-group-auto-discovery");
  const providers = cloud === undefined ? (spec?.providers ?? []) : [cloud];
  const stray = groups.find(
    ({ provider }) => provider !== undefined && providers.length > 0 && !providers.includes(provider),
  );
  if (stray)
    throw new InputError(
      `the group ${stray.name} names the provider ${stray.provider}; ${suggest(stray.provider ?? "", providers)}`,
    );

  const [kubeconfig, context] = [one("kubeconfig"), one("context")];
  return {
    settings,
    groups,
    headroom: [...(spec?.headroom ?? []), ...(listed?.headroom ?? [])],
    mode: spec?.mode,
    hasProvider: providers.length > 0,
    providers,
    openFleet: () =>
      isConfigured
        ? openFleet(host, providers, groups)
        : openAws({ clusterName: one("cluster-name"), discover }, groups),
    connect: async () =>
      (kubeconfig ?? context)
        ? new KubernetesClient(await findCluster({ kubeconfig, context }, process.cwd()))
        : await environments.connect(one("environment") ?? spec?.environment ?? "kubernetes"),
  };
}

function chooseAutoscaler(
  configuration: Configuration,
  environment: string | undefined,
): AutoscalerSpec | undefined {
  const specs = autoscalersIn(configuration);
  const names = specs.map((spec) => spec.environment);
  if (environment === undefined && specs.length > 1)
    throw new InputError(`--environment: choose one of ${names.join(", ")}`);
  if (environment !== undefined && specs.length > 0 && !names.includes(environment))
    throw new InputError(
      `--environment: no autoscaler is configured for "${environment}"; ${suggest(environment, names)}`,
    );
  return specs.find((spec) => spec.environment === (environment ?? spec.environment));
}

function writtenFor({ document }: Configuration, spec: AutoscalerSpec | undefined): object {
  const written = document.value as { autoscalers?: Record<string, object | null> | null } | null;
  return (spec && written?.autoscalers?.[spec.environment]) ?? {};
}

async function readSettings(written: object): Promise<Settings> {
  const result = await validate(z.object(settingsShape).superRefine(checkSettings), written);
  if (!result.problems) return result.value;
  throw new InputError(
    result.problems.map(({ path, message }) => ({ field: `--${flagOf(String(path[0]))}`, message })),
  );
}

function withBounds(listed: readonly GroupSpec[], flags: readonly string[]): GroupSpec[] {
  const groups = new Map(listed.map((group) => [group.name, group]));
  for (const typed of flags) {
    const [, range = "", name] = /^([^:]*:[^:]*):(.*\S.*)$/s.exec(typed) ?? [];
    if (name === undefined) throw new InputError(`--nodes=${typed}: write it as MIN:MAX:NAME`);
    const [bare] = nodeGroups.parse([{ name }]) as [GroupSpec];
    groups.set(name, { ...(groups.get(name) ?? bare), ...readFlag("--nodes", range, readRange) });
  }
  return [...groups.values()];
}

function readDiscovery(typed: string): string {
  const [, tags] = /^asg:tag=(.+)$/s.exec(typed) ?? [];
  if (tags === undefined)
    throw new InputError(`--node-group-auto-discovery=${typed}: write it as asg:tag=KEY1,KEY2=VALUE`);
  return tags;
}

async function openAws(written: object, groups: readonly GroupSpec[]): Promise<Fleet> {
  const plugin = await loadPlugin("provider", "aws", process.cwd());
  const options = plugin.options ? await validate(plugin.options, written) : { value: written };
  if (options.problems) throw new InputError(`--node-group-auto-discovery: ${options.problems[0]?.message}`);
  const context = {
    installation: "autoscale",
    stateDirectory: resolve(".ebbtide"),
    baseDirectory: process.cwd(),
  };
  try {
    return new Fleet(new Map([["aws", await plugin.create(options.value, context)]]), groups);
  } catch (error) {
    throw new InputError(`--cloud-provider=aws: ${errorText(error)}`);
  }
}

/** With no provider to list a group's machines, only its selector can. */
export function requireSelectors(groups: readonly GroupSpec[]): void {
  const bare = groups.find(({ selector }) => !selector);
  if (bare)
    throw new InputError(
      `the group ${bare.name} needs a \`selector\`, since no provider says which nodes are in it`,
    );
}
