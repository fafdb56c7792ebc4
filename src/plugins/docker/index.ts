import type { EnvBuilder, Remark } from "../../contracts/env-builder.ts";
import type { Plugin } from "../../contracts/plugin.ts";
import { jobSettings, type Options, options, type Template } from "./options.ts";

function createBuilder({ defaults }: Options): EnvBuilder {
  return {
    check: async ({ image = defaults.image, resources, clusterSecrets, settings }) => {
      const remarks: Remark[] = clusterSecrets.map(({ path }) => ({
        severity: "error",
        path,
        message: "docker has no cluster to read this from; use {secret: NAME}, or a Kubernetes environment",
      }));
      if (image === undefined) {
        const message = "a container needs an image; set one here, or as the environment's defaults.image";
        remarks.push({ severity: "error", path: ["image"], message });
      }
      const { user = defaults.user }: Template = settings ?? {};
      if (defaults.user !== undefined && user !== defaults.user) {
        const message = `the environment runs every job as ${defaults.user}`;
        remarks.push({ severity: "error", path: ["platform", "docker", "user"], message });
      }
      if (resources.includes("disk")) {
        const message = "docker reserves and limits no disk";
        remarks.push({ severity: "warning", path: ["resources", "disk"], message });
      }
      return remarks;
    },
    prepare: async ({ settings }): Promise<Template> => ({
      ...defaults,
      ...(settings as Template | undefined),
    }),
  };
}

const plugins: [Plugin<"envBuilder", Options>, Plugin<"envRunner", Options>] = [
  { kind: "envBuilder", name: "docker", options, jobSettings, create: createBuilder },
  {
    kind: "envRunner",
    name: "docker",
    options,
    usesOwnMachine: true,
    features: ["files", "services"],
    create: async (chosen, context) => await (await import("./runner.ts")).DockerRunner.open(chosen, context),
  },
];

export default plugins;
