import * as z from "zod";
import { filledText, text } from "../../formats/fields.ts";

export const label = filledText
  .refine((name) => name.length <= 1000, "a name may have up to 1000 characters")
  .refine((name) => !/\p{Cc}/u.test(name), "a name cannot hold line breaks or control characters");

/** What a server keeps has to fit into an index and into a URL's path. */
export const storedName = label
  .refine((name) => name.length <= 200, "on a server, a name may have up to 200 characters")
  .refine((name) => name !== "." && name !== "..", "a name cannot be . or ..");

export const storedJobName = storedName.refine(
  (name) => !name.includes("*"),
  "a job's name cannot hold a *, which stands for any name",
);

export const keyName = text.pipe(z.string().regex(/^[\w.-]{1,253}$/, "use only letters, digits, _, - and ."));

export const paramName = z
  .string()
  .regex(
    /^[A-Za-z_][\w-]{0,99}$/,
    "a parameter's name is letters, digits, _ and -, and starts with a letter or _",
  );
