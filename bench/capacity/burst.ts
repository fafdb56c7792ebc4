import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { type GroupSpec, groupsFile } from "../../src/capacity/group-schema.ts";
import { YamlDocument } from "../../src/formats/yaml-document.ts";
import type { Size } from "./objects.ts";

export interface Burst {
  sizes: Size[];
  groups: GroupSpec[];
}

/** The data is not the project's, so its files are named by the caller. */
export async function readBurst({
  pods,
  groups,
}: {
  pods?: string;
  groups?: string;
}): Promise<Burst | undefined> {
  if (!pods || !groups) {
    console.log("(skipped: this needs --pods FILE.csv and --groups FILE.yaml)");
    return undefined;
  }
  const rows = parse<Record<string, string>>(readFileSync(pods), { columns: true, bom: true });
  return {
    sizes: rows.map((row) => ({
      milliCpu: Number(row.cpu_milli),
      mebibytes: Number(row.memory_mib),
      gpus: Number(row.num_gpu),
    })),
    groups: (await (await YamlDocument.read(groups)).parse(groupsFile)).nodeGroups,
  };
}
