import type { Plugin } from "../../contracts/plugin.ts";
import { type Options, options } from "./options.ts";

const plugin: Plugin<"provider", Options> = {
  kind: "provider",
  name: "aws",
  options,
  // Checking a configuration needs only the options, and should not wait for the SDK to load.
  create: async (chosen) => new (await import("./provider.ts")).AwsProvider(chosen),
};

export default plugin;
