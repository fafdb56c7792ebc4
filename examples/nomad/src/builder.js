/** @import { EnvBuilder, Remark, Resources } from "ebbtide/plugin" */

/** @type {Partial<Record<keyof Resources, Omit<Remark, "severity">>>} */
const UNSUPPORTED = {
  gpu: { path: ["resources", "gpu"], message: "this Nomad environment cannot reserve GPUs" },
  cpuLimit: { path: ["resources", "limits", "cpu"], message: "Nomad's raw_exec cannot limit CPU" },
  memoryLimit: {
    path: ["resources", "limits", "memory"],
    message: "this Nomad environment takes one figure for memory; set resources.memory alone",
  },
};

/** @type {EnvBuilder} */
export const builder = {
  async check({ image, resources, clusterSecrets }) {
    const refusals = resources.flatMap((name) => UNSUPPORTED[name] ?? []);
    // Not a warning: a script written for a container could wreck the node itself.
    if (image !== undefined) {
      const message = "this Nomad environment runs steps on the node itself, not in an image";
      refusals.push({ path: ["image"], message });
    }
    for (const { name, path } of clusterSecrets) {
      refusals.push({ path, message: `Nomad has no cluster Secret ${name}; use {secret: NAME}` });
    }
    return refusals.map((refusal) => ({ severity: "error", ...refusal }));
  },

  // With no image and no job settings, all tasks start from the same.
  prepare: async () => ({}),
};
