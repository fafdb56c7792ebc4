import type { Resources } from "../../contracts/attempt.ts";
import type { EnvBuilder, Remark, TaskNeeds } from "../../contracts/env-builder.ts";
import type { Path } from "../../formats/input-error.ts";
import type { Options } from "./options.ts";
import { type PodSettings, withDefaults } from "./settings.ts";

/** Stored with a job, so its shape is a format. */
export type PodTemplate = {
  settings: PodSettings;
  /** For a task that names none. */
  image?: string;
  resources: { [Name in keyof Resources]: Resources[Name] };
};

type Allow = Required<Options["allow"]>;

/** One thing that a task asks for, and the entry of `allow` that decides on it. */
type Wish = [path: Path, rule: keyof Allow, name?: string];

/** Holds a task to the environment's policy. It builds no image and calls no cluster. */
export function createBuilder({ allow: written, defaults, podSecurity }: Options): EnvBuilder {
  const allow = { ...written, runAs: written.runAs ?? defaults.runAsUser === undefined };
  const { image, resources, ...defaultSettings } = defaults;
  return {
    check: async (task) => {
      const own = settingsOf(task);
      const wishes = [
        ...wishesOf(own, defaultSettings).map(
          ([path, ...rest]): Wish => [["platform", "kubernetes", ...path], ...rest],
        ),
        ...task.clusterSecrets.map(({ name, path }): Wish => [path, "secrets", name]),
        ...(task.resources.includes("gpu") ? [[["resources", "gpu"], "gpu"] satisfies Wish] : []),
      ];
      const remarks = wishes.filter(([, rule, name]) => !permits(allow, rule, name)).map(refusal);
      if ((task.image ?? image) === undefined) {
        remarks.push({
          severity: "error",
          path: ["image"],
          message: "a Pod needs an image; set one here, or as the environment's defaults.image",
        });
      }
      if (podSecurity && (own.privileged || own.runAsUser === 0)) {
        remarks.push({
          severity: "error",
          path: ["platform", "kubernetes", own.privileged ? "privileged" : "runAsUser"],
          message: "the environment is restricted",
        });
      }
      return remarks;
    },
    prepare: async (task): Promise<PodTemplate> => {
      const { limits, ...requests } = resources;
      return {
        settings: withDefaults(defaultSettings, settingsOf(task)),
        image,
        resources: { ...requests, cpuLimit: limits.cpu, memoryLimit: limits.memory },
      };
    },
  };
}

function settingsOf(task: TaskNeeds): PodSettings {
  return task.settings ?? {};
}

function wishesOf(own: PodSettings, defaults: PodSettings): Wish[] {
  const wishes: Wish[] = [];
  const add = (key: keyof PodSettings, rule: keyof Allow, name?: string): void => {
    if (own[key] !== undefined && own[key] !== false && own[key] !== defaults[key])
      wishes.push([[key], rule, name]);
  };
  for (const key of [
    "nodeSelector",
    "tolerations",
    "affinity",
    "volumes",
    "imagePullPolicy",
    "privileged",
    "hostNetwork",
  ] as const)
    add(key, key);
  for (const key of ["runAsUser", "runAsGroup", "fsGroup"] as const) add(key, "runAs");
  add("serviceAccount", "serviceAccounts", own.serviceAccount);
  add(
    "mountServiceAccountToken",
    "serviceAccounts",
    own.serviceAccount ?? defaults.serviceAccount ?? "default",
  );
  add("priorityClass", "priorityClasses", own.priorityClass);
  add("runtimeClass", "runtimeClasses", own.runtimeClass);
  for (const key of ["labels", "annotations"] as const) {
    for (const name of Object.keys(own[key] ?? {})) wishes.push([[key, name], key, name]);
  }
  for (const [index, name] of (own.imagePullSecrets ?? []).entries()) {
    if (!defaults.imagePullSecrets?.includes(name))
      wishes.push([["imagePullSecrets", index], "secrets", name]);
  }
  for (const [index, { secret, hostPath, configMap, persistentVolumeClaim }] of (
    own.volumes ?? []
  ).entries()) {
    if (secret) wishes.push([["volumes", index, "secret"], "secrets", secret.secretName]);
    if (hostPath) wishes.push([["volumes", index, "hostPath"], "hostPaths", hostPath.path]);
    if (configMap) wishes.push([["volumes", index, "configMap"], "configMaps", configMap.name]);
    if (persistentVolumeClaim)
      wishes.push([["volumes", index, "persistentVolumeClaim"], "claims", persistentVolumeClaim.claimName]);
  }
  return wishes;
}

function permits(allow: Allow, rule: keyof Allow, name = ""): boolean {
  if (rule === "hostPaths")
    return allow.hostPaths.some((root) => root === "/" || `${name}/`.startsWith(`${root}/`));
  const granted = allow[rule];
  return typeof granted === "boolean" ? granted : granted.includes(name);
}

function refusal([path, rule, name]: Wish): Remark {
  const remedy = name === undefined ? `set allow.${rule}: true` : `list "${name}" under allow.${rule}`;
  return {
    severity: "error",
    path: [...path],
    message: `the environment does not allow this; ${remedy} in its configuration`,
  };
}
