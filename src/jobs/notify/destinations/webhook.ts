// Signs as the Standard Webhooks specification says, so that its libraries can verify a message.
import { createHmac } from "node:crypto";
import * as z from "zod";
import { accessFields, checkAccess } from "../../../clients/http/access.ts";
import { filledText, mapping, oneOrMore } from "../../../formats/fields.ts";
import { checkHook, postToHook } from "./http.ts";
import type { DestinationType } from "./sender.ts";

const ENCODED = "whsec_";

const signingKey = filledText
  .transform((key) => key.trim())
  .refine(
    (key) => !key.startsWith(ENCODED) || z.base64().min(1).safeParse(key.slice(ENCODED.length)).success,
    `what follows ${ENCODED} must be base64`,
  );

const options = mapping({ ...accessFields, signingKey: oneOrMore(signingKey) }).superRefine(checkAccess);

export const webhook: DestinationType<z.output<typeof options>> = {
  options,
  open: ({ signingKey: keys, ...access }, baseDirectory) => ({
    check: () => checkHook(access, baseDirectory),
    send: async ({ id, at, notice: { event, run, ...notice }, runUrl }, signal) => {
      const body = {
        type: event,
        timestamp: new Date(at).toISOString(),
        data: { ...notice, run: run && { ...run, url: runUrl ?? null } },
      };
      const seconds = String(Math.floor(Date.now() / 1000));
      const signed = `${id}.${seconds}.${JSON.stringify(body)}`;
      const headers = {
        ...access.headers,
        "webhook-id": id,
        "webhook-timestamp": seconds,
        "webhook-signature": keys.map((key) => `v1,${sign(key, signed)}`).join(" "),
      };
      const secrets = [...keys, ...Object.values(access.headers ?? {})];
      await postToHook({ access: { ...access, headers }, baseDirectory, secrets }, body, signal);
    },
  }),
};

function sign(key: string, text: string): string {
  const bytes = key.startsWith(ENCODED) ? Buffer.from(key.slice(ENCODED.length), "base64") : key;
  return createHmac("sha256", bytes).update(text).digest("base64");
}
