import * as z from "zod";
import { filledText, hostName, wholeNumber } from "../../formats/fields.ts";

const passphrase = filledText.refine((value) => value.length >= 8, "SNMP v3 needs 8 characters or more");

/** `community` chooses v2c, and `user` v3. Refine a mapping that holds them with `checkSnmp`. */
export const snmpFields = {
  host: hostName,
  port: wholeNumber(1, 65_535).default(161),
  community: filledText.optional(),
  user: filledText.optional(),
  authProtocol: z.enum(["md5", "sha", "sha224", "sha256", "sha384", "sha512"]).optional(),
  authPassword: passphrase.optional(),
  // Node has no DES.
  privProtocol: z.enum(["aes", "aes256b", "aes256r"]).optional(),
  privPassword: passphrase.optional(),
  context: filledText.optional(),
};

export type SnmpOptions = z.output<z.ZodObject<typeof snmpFields>>;

const NEEDS = [
  ["authProtocol", "authPassword"],
  ["authPassword", "user"],
  ["privProtocol", "privPassword"],
  ["privPassword", "authPassword"],
  ["context", "user"],
] as const;

export function checkSnmp(options: SnmpOptions, context: z.RefinementCtx): void {
  if (!options.community === !options.user)
    context.addIssue("give either `community`, for SNMP v2c, or `user`, for v3");
  for (const [key, needed] of NEEDS) {
    if (options[key] && !options[needed])
      context.addIssue({ code: "custom", path: [key], message: `give \`${needed}\` too` });
  }
}
