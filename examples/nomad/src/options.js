import * as z from "zod";

const name = z.string().regex(/^[\w-]{1,128}$/, "use up to 128 letters, digits, _ and -");

export const options = z.strictObject({
  address: z
    .url({ protocol: /^https?$/, error: "write Nomad's address, such as https://nomad.example.com:4646" })
    .refine((url) => !url.includes("@"), "leave the user and password out; sign in with `token`"),
  token: z
    .string()
    .regex(/^[!-~]+$/, "a token has no spaces or line breaks")
    .optional(),
  namespace: name.default("default"),
  nodePool: name.optional(),
  // Coerced, since a `{setting: NAME}` arrives as text.
  mhzPerCore: z.coerce.number().positive().default(2000),
  lingerSeconds: z.coerce.number().int().min(1).max(86_400).default(600),
});

/** @typedef {z.output<typeof options>} Options */
