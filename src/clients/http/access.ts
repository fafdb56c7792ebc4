import { readFile } from "node:fs/promises";
import type { OutgoingHttpHeaders } from "node:http";
import { resolve } from "node:path";
import * as z from "zod";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import { filledText, flag, namedEntries, readBy, text, webAddress } from "../../formats/fields.ts";
import { errorText } from "../../formats/thrown.ts";

const headerValue = filledText
  .transform((value) => value.trim())
  .refine((value) => /^[\t -~]*$/.test(value), "a header holds one line of ASCII text");

/** Where a server is, and how to sign in to it. */
export const accessFields = {
  url: webAddress.refine(
    (url) => !/^[^/]*\/\/[^/?#]*@/.test(url),
    "give `user` and `password` as keys of their own, not in the URL",
  ),
  token: headerValue.optional(),
  user: filledText.optional(),
  password: text.optional(),
  headers: namedEntries(z.string().regex(/^[\w.-]+$/, "this is not a header's name"), headerValue).optional(),
  caFile: filledText.optional(),
};

/** Devices mostly sign their own certificates. */
export const deviceTrustFields = {
  fingerprint: readBy<string>((typed) => {
    const digits = typed.replace(/^sha-?256( fingerprint)?[:=]/i, "").replaceAll(/[:\s]/g, "");
    return /^[\da-f]{64}$/i.test(digits)
      ? { value: digits.toUpperCase().replaceAll(/..(?!$)/g, "$&:") }
      : { error: "write the certificate's SHA-256 fingerprint: 64 hex digits, with or without colons" };
  }).optional(),
  insecure: flag.optional(),
};

export type Access = z.output<z.ZodObject<typeof accessFields & typeof deviceTrustFields>>;

function conflictIn(access: Access): { key: keyof Access; message: string } | undefined {
  if (access.token && access.user) return { key: "token", message: "choose this or `user`, not both" };
  if (access.password !== undefined && !access.user) return { key: "password", message: "give `user` too" };
  const [first, second] = (["fingerprint", "caFile", "insecure"] as const).filter((key) => access[key]);
  if (second) return { key: second, message: `choose this or \`${first}\`, not both` };
  if (access.fingerprint && !/^https:/i.test(access.url))
    return { key: "fingerprint", message: "this needs a URL that starts with https://" };
  return undefined;
}

/** For `superRefine`, on a mapping that holds these fields. */
export function checkAccess(access: Access, context: z.RefinementCtx): void {
  const conflict = conflictIn(access);
  if (conflict) context.addIssue({ code: "custom", path: [conflict.key], message: conflict.message });
}

export async function readAccess(
  access: Access,
  baseDirectory: string,
): Promise<{ url: URL; ca: string | undefined; headers: OutgoingHttpHeaders }> {
  const conflict = conflictIn(access);
  if (conflict) throw new EnvironmentError("rejected", `${conflict.key}: ${conflict.message}`);
  const { url, token, user, password = "", caFile } = access;
  const headers: OutgoingHttpHeaders = { accept: "application/json", ...access.headers };
  if (token) headers.authorization = `Bearer ${token}`;
  if (user) headers.authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  const ca = caFile === undefined ? undefined : await readAuthorities(resolve(baseDirectory, caFile));
  return { url: new URL(url), ca, headers };
}

export async function readAuthorities(file: string): Promise<string> {
  const pem = await readFile(file, "utf8").catch((error: unknown) => {
    throw new EnvironmentError("rejected", `cannot read caFile: ${errorText(error)}`);
  });
  if (pem.includes("CERTIFICATE-----")) return pem;
  throw new EnvironmentError("rejected", `caFile: ${file} holds no certificate in PEM form`);
}
