import { resolve } from "node:path";
import * as z from "zod";
import type { EnvBuilder, Remark, TaskNeeds } from "../../contracts/env-builder.ts";
import type { Plugin } from "../../contracts/plugin.ts";
import { filledText, mapping, readBy, readBytes } from "../../formats/fields.ts";
import { LocalRunner } from "./runner.ts";

const options = mapping({
  /** Where attempts get their scratch directories. */
  directory: filledText.optional(),
  /** Variables of Ebbtide's own process that steps get as well. */
  passEnv: z.array(filledText).default([]),
  /** An attempt's output waits in a file, which must not fill the disk. */
  maxOutput: readBy(readBytes).prefault("2Gi"),
});

const builder: EnvBuilder = {
  check: async (task: TaskNeeds): Promise<Remark[]> => {
    const remarks: Remark[] = task.clusterSecrets.map(({ path }) => ({
      severity: "error",
      path,
      message: "local has no cluster to read this from; use {secret: NAME}, or a Kubernetes environment",
    }));
    if (task.image !== undefined) {
      const message = "local does not use the image; the steps run with this machine's programs";
      remarks.push({ severity: "warning", path: ["image"], message });
    }
    if (task.resources.length > 0) {
      const message = "local reserves and limits nothing: no CPU, memory, disk or GPU";
      remarks.push({ severity: "warning", path: ["resources"], message });
    }
    return remarks;
  },
  prepare: async () => null,
};

type Options = z.output<typeof options>;

const plugins: [Plugin<"envBuilder", Options>, Plugin<"envRunner", Options>] = [
  { kind: "envBuilder", name: "local", options, create: () => builder },
  {
    kind: "envRunner",
    name: "local",
    options,
    usesOwnMachine: true,
    features: ["files"],
    create: ({ directory, passEnv, maxOutput }, context) =>
      new LocalRunner({
        root: directory === undefined ? context.stateDirectory : resolve(context.baseDirectory, directory),
        installation: context.installation,
        passEnv,
        maxOutput,
      }),
  },
];

export default plugins;
