import type * as z from "zod";
import { openRedfish, redfishFields } from "../../clients/bmc/redfish.ts";
import { checkAccess } from "../../clients/http/access.ts";
import type { Plugin } from "../../contracts/plugin.ts";
import { filledText, mapping } from "../../formats/fields.ts";
import { PDU_EVERY_MS, summed } from "./values.ts";

const options = mapping({
  ...redfishFields,
  pdu: filledText.optional(),
  outlet: summed(filledText).optional(),
})
  .superRefine(checkAccess)
  .refine(
    ({ pdu, outlet, system, chassis, sensor }) => !((pdu ?? outlet) && (system ?? chassis ?? sensor)),
    "`pdu` and `outlet` are for a PDU, and `system`, `chassis` and `sensor` for a machine; give only one kind",
  );

const plugin: Plugin<"meter", z.output<typeof options>> = {
  kind: "meter",
  name: "redfish",
  options,
  async create(chosen, { baseDirectory }) {
    const device = await openRedfish(chosen, baseDirectory);
    return {
      everyMs: (chosen.pdu ?? chosen.outlet) ? PDU_EVERY_MS : undefined,
      read: async (signal) => [{ watts: await device.watts(signal) }],
      close: () => device.close(),
    };
  },
};

export default plugin;
