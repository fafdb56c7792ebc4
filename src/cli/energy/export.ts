import { pipeline } from "node:stream/promises";
import { errorCode } from "../../formats/thrown.ts";
import { ApiClient } from "../client/api.ts";
import { type GlobalOptions, printJson } from "../terminal.ts";
import { asQuery, type RangeFlags, readRange } from "./range.ts";

interface Options extends GlobalOptions, RangeFlags {
  name?: string;
  environment?: string;
}

export default async function exportHistory([kind]: string[], options: Options): Promise<number> {
  const query = {
    kind,
    name: options.name,
    environment: options.environment,
    ...asQuery(readRange(options, "24h")),
  };
  const api = new ApiClient();
  if (!options.json) return await printCsv(api, "/energy/history", query);
  printJson(await api.list("/energy/history", query));
  return 0;
}

export async function printCsv(
  api: ApiClient,
  path: string,
  query: Record<string, string | undefined>,
): Promise<number> {
  const answer = await api.open("GET", path, { query: { ...query, format: "csv" } });
  await pipeline(answer, process.stdout, { end: false }).catch((error: unknown) => {
    if (errorCode(error) !== "EPIPE") throw error;
  });
  return 0;
}
