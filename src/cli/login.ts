import { ApiClient } from "./client/api.ts";
import { readHidden } from "./client/hidden-input.ts";
import { printResult } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

export default async function login([name]: string[], options: GlobalOptions): Promise<number> {
  const session = await new ApiClient().call<{ token: string }>("POST", "/session", {
    body: { name, password: await readHidden("password") },
  });
  return printResult(session, session.token, options);
}
