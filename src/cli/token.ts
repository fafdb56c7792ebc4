import type * as z from "zod";
import type { token } from "../server/http/routes/rights-shapes.ts";
import { ApiClient, type Page, route } from "./client/api.ts";
import { RIGHTS_COLUMNS, type RightsFlags, rightsOf } from "./client/rights.ts";
import { type Columns, printList, printResult, shortTime } from "./client/table.ts";
import { type GlobalOptions, say } from "./terminal.ts";

type Token = z.output<typeof token>;

const COLUMNS: Columns<Token> = {
  ID: ({ id }) => id,
  NAME: ({ name }) => name,
  ...RIGHTS_COLUMNS,
  EXPIRES: ({ expiresAt }) => shortTime(expiresAt),
};

export async function create(
  [name]: string[],
  options: GlobalOptions & RightsFlags & { expiresIn?: string },
): Promise<number> {
  const body = { name, ...rightsOf(options), expiresIn: options.expiresIn };
  const made = await new ApiClient().call<Token & { token: string }>("POST", "/tokens", { body });
  say(`token ${made.id} expires at ${shortTime(made.expiresAt)}, and is shown only this once`);
  return printResult(made, made.token, options);
}

export async function list(_operands: string[], options: GlobalOptions): Promise<number> {
  return printList(
    await new ApiClient().call<Page<Token>>("GET", "/tokens"),
    COLUMNS,
    "there are no tokens",
    options,
  );
}

export async function revoke([id = ""]: string[], options: GlobalOptions): Promise<number> {
  await new ApiClient().call("DELETE", route`/tokens/${id}`);
  return printResult({ id, revoked: true }, `the token ${id} is revoked`, options);
}
