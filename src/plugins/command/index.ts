import type { Plugin } from "../../contracts/plugin.ts";
import { type Options, options } from "./options.ts";
import { CommandProvider } from "./provider.ts";

const plugin: Plugin<"provider", Options> = {
  kind: "provider",
  name: "command",
  options,
  create: (chosen, context) => new CommandProvider(chosen, context),
};

export default plugin;
