import type * as z from "zod";
import type { secret } from "../server/http/routes/rights-shapes.ts";
import { ApiClient, type Page, route } from "./client/api.ts";
import { readHidden } from "./client/hidden-input.ts";
import { limitOf } from "./client/rights.ts";
import { type Columns, printList, printResult, shortTime } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

type Options = GlobalOptions & { environment?: string[] };
type Secret = z.output<typeof secret>;

const COLUMNS: Columns<Secret> = {
  SECRET: ({ name }) => name,
  JOBS: ({ jobs }) => jobs.join(","),
  ENVIRONMENTS: ({ environments }) => environments?.join(",") ?? "all",
  UPDATED: ({ updatedAt }) => shortTime(updatedAt),
  BY: ({ updatedBy }) => updatedBy,
};

export async function set(
  [name = ""]: string[],
  options: Options & { job?: string[]; fromFile?: string },
): Promise<number> {
  return await put(name, { value: await readHidden("value", options.fromFile), jobs: options.job }, options);
}

export async function grant([name = "", ...jobs]: string[], options: Options): Promise<number> {
  return await put(name, { jobs }, options);
}

export async function list(_operands: string[], options: GlobalOptions): Promise<number> {
  return printList(
    await new ApiClient().call<Page<Secret>>("GET", "/secrets"),
    COLUMNS,
    "there are no secrets",
    options,
  );
}

export async function remove([name = ""]: string[], options: GlobalOptions): Promise<number> {
  await new ApiClient().call("DELETE", route`/secrets/${name}`);
  return printResult({ name, deleted: true }, `the secret ${name} is deleted`, options);
}

async function put(name: string, change: object, options: Options): Promise<number> {
  const body = { ...change, environments: limitOf(options.environment) };
  const stored = await new ApiClient().call<Secret>("PUT", route`/secrets/${name}`, { body });
  return printResult(
    stored,
    `the secret ${name} is granted to ${stored.jobs.join(", ") || `no job; use \`ebbtide secret grant ${name} JOB\``}`,
    options,
  );
}
