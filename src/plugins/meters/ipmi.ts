import { IpmiBmc, type IpmiOptions, ipmiFields } from "../../clients/bmc/ipmi.ts";
import type { Plugin } from "../../contracts/plugin.ts";
import { mapping } from "../../formats/fields.ts";

const plugin: Plugin<"meter", IpmiOptions> = {
  kind: "meter",
  name: "ipmi",
  options: mapping(ipmiFields),
  create(chosen) {
    const bmc = new IpmiBmc(chosen);
    return {
      read: async (signal) => [{ watts: await bmc.watts(signal) }],
      close: () => bmc.close(),
    };
  },
};

export default plugin;
