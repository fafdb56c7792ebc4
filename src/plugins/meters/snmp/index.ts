import { SnmpClient } from "../../../clients/snmp/client.ts";
import type { Plugin } from "../../../contracts/plugin.ts";
import { PDU_EVERY_MS, readingOf } from "../values.ts";
import { type Options, options } from "./options.ts";
import { PRESETS, type Probe, presetProbes } from "./presets.ts";

const FALSE = 2;

const plugin: Plugin<"meter", Options> = {
  kind: "meter",
  name: "snmp",
  options,
  create(chosen) {
    const client = new SnmpClient(chosen);
    const probes: Probe[] = chosen.preset
      ? presetProbes(PRESETS[chosen.preset], chosen)
      : (chosen.oid ?? []).map((oid) => ({ oid: oid.join("."), scale: chosen.scale ?? 1 }));
    const oids = probes.flatMap((probe) =>
      [probe.oid, probe.digitsOid ?? [], probe.availableOid ?? []].flat(),
    );
    const remedy = chosen.preset
      ? "check `preset` and `outlet`, and that this model meters it"
      : "check `oid`, with its index";
    return {
      everyMs: PDU_EVERY_MS,
      async read(signal) {
        const values = await client.get(oids, signal);
        const sum = probes.reduce((total, probe) => total + valueOf(probe, values, remedy), 0);
        return [readingOf(sum, chosen.counter)];
      },
      close: async () => client.close(),
    };
  },
};

function valueOf(
  { oid, scale, digitsOid, availableOid }: Probe,
  values: Map<string, number>,
  remedy: string,
): number {
  const numberAt = (wanted: string): number => {
    const value = values.get(wanted);
    if (value === undefined) throw new Error(`the device has no ${wanted}; ${remedy}`);
    if (Number.isNaN(value)) throw new Error(`${wanted} is not a number; ${remedy}`);
    if (value < 0 || (availableOid && values.get(availableOid) === FALSE))
      throw new Error(`the device says that ${wanted} is not available`);
    return value;
  };
  return (numberAt(oid) * scale) / 10 ** (digitsOid ? numberAt(digitsOid) : 0);
}

export default plugin;
