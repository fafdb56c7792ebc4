import type * as z from "zod";
import { positiveDuration } from "../formats/fields.ts";
import { InputError } from "../formats/input-error.ts";
import type { override } from "../server/http/routes/overrides.ts";
import { ApiClient, type Page, route } from "./client/api.ts";
import { type Columns, printList, printResult, shortTime } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

type Override = z.output<typeof override>;
type Options = GlobalOptions & { replicas?: string; reason: string; for: string };

const COLUMNS: Columns<Override> = {
  SUBJECT: ({ subject }) => subject,
  ACTION: ({ action }) => action,
  REPLICAS: ({ replicas }) => replicas,
  EXPIRES: ({ expiresAt }) => shortTime(expiresAt),
  BY: ({ createdBy }) => createdBy,
  REASON: ({ reason }) => reason,
};

function setter(
  action: Override["action"],
  done: string,
): (operands: string[], options: Options) => Promise<number> {
  return async ([subject = ""], options) => {
    const problem = positiveDuration.safeParse(options.for).error?.issues[0];
    if (problem) throw new InputError(`--for: ${problem.message}`);
    const body = { action, replicas: options.replicas, reason: options.reason, expiresIn: options.for };
    const made = await new ApiClient().call<Override>("PUT", route`/overrides/${subject}`, { body });
    return printResult(made, `${subject} is ${done} until ${shortTime(made.expiresAt)}`, options);
  };
}

export const pin = setter("pin", "pinned");
export const pause = setter("pause", "paused");

export async function list(_operands: string[], options: GlobalOptions): Promise<number> {
  const page = await new ApiClient().call<Page<Override>>("GET", "/overrides");
  return printList(page, COLUMNS, "there are no overrides", options);
}

export async function clear([subject = ""]: string[], options: GlobalOptions): Promise<number> {
  await new ApiClient().call("DELETE", route`/overrides/${subject}`);
  return printResult({ subject, cleared: true }, `the override of ${subject} is cleared`, options);
}
