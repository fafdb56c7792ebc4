import type * as z from "zod";
import { accessFields, checkAccess, deviceTrustFields } from "../../../clients/http/access.ts";
import { openDevice } from "../../../clients/http/device.ts";
import type { Plugin } from "../../../contracts/plugin.ts";
import { mapping, readBy } from "../../../formats/fields.ts";
import { PDU_EVERY_MS, scale, summed } from "../values.ts";
import { readJsonPath, sumAt } from "./json-path.ts";

const paths = summed(readBy(readJsonPath));

const options = mapping({
  ...accessFields,
  ...deviceTrustFields,
  watts: paths.optional(),
  scale: scale.optional(),
  wattHours: paths.optional(),
  wattHoursScale: scale.optional(),
})
  .superRefine(checkAccess)
  .refine(({ watts, wattHours }) => watts ?? wattHours, "give `watts` or `wattHours`: the path to the value")
  .refine((chosen) => chosen.watts ?? !chosen.scale, {
    path: ["scale"],
    error: "this is for `watts`; a counter has `wattHoursScale`",
  });

const plugin: Plugin<"meter", z.output<typeof options>> = {
  kind: "meter",
  name: "http",
  options,
  async create(chosen, { baseDirectory }) {
    const device = await openDevice(chosen, baseDirectory);
    const { pathname, search } = new URL(chosen.url);
    const { watts, wattHours } = chosen;
    return {
      everyMs: PDU_EVERY_MS,
      async read(signal) {
        const answer = await device.get(pathname + search, signal);
        return [
          {
            ...(watts && { watts: sumAt(answer, watts) * (chosen.scale ?? 1) }),
            ...(wattHours && { wattHours: sumAt(answer, wattHours) * (chosen.wattHoursScale ?? 1) }),
          },
        ];
      },
      close: () => device.close(),
    };
  },
};

export default plugin;
