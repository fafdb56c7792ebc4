/** @import { Plugin } from "ebbtide/plugin" */
/** @import { Options } from "./options.js" */
import { builder } from "./builder.js";
import { options } from "./options.js";
import { NomadRunner } from "./runner.js";

/** @type {[Plugin<"envBuilder", Options>, Plugin<"envRunner", Options>]} */
const plugins = [
  { kind: "envBuilder", name: "nomad", options, create: () => builder },
  {
    kind: "envRunner",
    name: "nomad",
    options,
    create: (given, { installation }) => new NomadRunner(given, installation),
  },
];

export default plugins;
