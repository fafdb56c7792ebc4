import { openPrometheus } from "../../../clients/prometheus/client.ts";
import type { Plugin } from "../../../contracts/plugin.ts";
import { PrometheusMeter } from "./meter.ts";
import { type Options, options } from "./options.ts";

const plugin: Plugin<"meter", Options> = {
  kind: "meter",
  name: "prometheus",
  options,
  create: async (chosen, { baseDirectory }) =>
    new PrometheusMeter(await openPrometheus(chosen, baseDirectory), chosen),
};

export default plugin;
