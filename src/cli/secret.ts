import type * as z from "zod";
import type { secret } from "../server/http/routes/rights-shapes.ts";
import { ApiClient, type Page, route } from "./client/api.ts";
import { readHidden } from "./client/hidden-input.ts";
import { type Columns, printList, printResult, shortTime } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

type Secret = z.output<typeof secret>;

const COLUMNS: Columns<Secret> = {
  SECRET: ({ name }) => name,
  JOBS: ({ jobs }) => jobs.join(","),
  UPDATED: ({ updatedAt }) => shortTime(updatedAt),
  BY: ({ updatedBy }) => updatedBy,
};

export async function set(
  [name = ""]: string[],
  options: GlobalOptions & { job?: string[]; fromFile?: string },
): Promise<number> {
  return await put(name, { value: await readHidden("value", options.fromFile), jobs: options.job }, options);
}

export async function grant([name = "", ...jobs]: string[], options: GlobalOptions): Promise<number> {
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

async function put(name: string, body: object, options: GlobalOptions): Promise<number> {
  const stored = await new ApiClient().call<Secret>("PUT", route`/secrets/${name}`, { body });
  return printResult(
    stored,
    `the secret ${name} is granted to ${stored.jobs.join(", ") || `no job; use \`ebbtide secret grant ${name} JOB\``}`,
    options,
  );
}
