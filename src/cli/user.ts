import type * as z from "zod";
import type { user } from "../server/http/routes/rights-shapes.ts";
import { ApiClient, type Page, route } from "./client/api.ts";
import { readHidden } from "./client/hidden-input.ts";
import { RIGHTS_COLUMNS, type RightsFlags, rightsOf } from "./client/rights.ts";
import { type Columns, formatTable, printList, printResult } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

type User = z.output<typeof user>;

const COLUMNS: Columns<User> = { USER: ({ name }) => name, ...RIGHTS_COLUMNS };

export async function set(
  [name = ""]: string[],
  options: GlobalOptions & RightsFlags & { password?: boolean },
): Promise<number> {
  const api = new ApiClient();
  const isNew = !(await api.call<Page<User>>("GET", "/users")).items.some((known) => known.name === name);
  const password = isNew || options.password ? await readHidden("password") : undefined;
  const stored = await api.call<User>("PUT", route`/users/${name}`, {
    body: { ...rightsOf(options), password },
  });
  return printResult(stored, formatTable([stored], COLUMNS), options);
}

export async function list(_operands: string[], options: GlobalOptions): Promise<number> {
  return printList(
    await new ApiClient().call<Page<User>>("GET", "/users"),
    COLUMNS,
    "there are no users",
    options,
  );
}

export async function remove([name = ""]: string[], options: GlobalOptions): Promise<number> {
  await new ApiClient().call("DELETE", route`/users/${name}`);
  return printResult({ name, deleted: true }, `the user ${name} is deleted`, options);
}
