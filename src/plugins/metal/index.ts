import type { Plugin } from "../../contracts/plugin.ts";
import { openBmc } from "./bmc-address.ts";
import { type Options, options } from "./options.ts";
import { PowerSwitch } from "./power-switch.ts";
import { MetalProvider } from "./provider.ts";

const plugin: Plugin<"provider", Options> = {
  kind: "provider",
  name: "metal",
  options,
  create: async (chosen, { baseDirectory }) => {
    const switches = chosen.machines.map(
      async (machine) => new PowerSwitch(machine, await openBmc(machine.bmc, baseDirectory), chosen),
    );
    return new MetalProvider(await Promise.all(switches));
  },
};

export default plugin;
