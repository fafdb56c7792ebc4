import type { Plugin } from "../../contracts/plugin.ts";
import { createBuilder } from "./builder.ts";
import { type Options, options } from "./options.ts";
import { jobSettings } from "./settings.ts";

const plugins: [Plugin<"envBuilder", Options>, Plugin<"envRunner", Options>] = [
  { kind: "envBuilder", name: "kubernetes", options, jobSettings, create: createBuilder },
  {
    kind: "envRunner",
    name: "kubernetes",
    options,
    features: ["files", "services"],
    create: async (chosen, context) => new (await import("./runner.ts")).KubernetesRunner(chosen, context),
  },
];

export default plugins;
