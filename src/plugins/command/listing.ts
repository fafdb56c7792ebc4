import * as z from "zod";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import { filledText, flag, mapping, section, text, wholeNumber } from "../../formats/fields.ts";
import { formatPath } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";
import { problemsOf } from "../../formats/validation.ts";
import { templateFields } from "./node-template.ts";

const MOST_PROBLEMS = 5;

const machine = mapping({
  id: filledText,
  state: z.enum(["off", "starting", "running", "stopping", "unavailable"]),
  nodeName: filledText.optional(),
  providerId: filledText.optional(),
});

const group = mapping({
  name: filledText,
  machines: listOf(machine, "id"),
  /** `start` makes a machine under a new name, up to this many, and `stop` deletes it. */
  createUpTo: wholeNumber(0, 100_000).optional(),
  keepsNodes: flag.optional(),
  template: section(mapping({ ...templateFields, version: text.optional() })),
  zones: z.array(filledText).optional(),
  pricePerHour: z.number().min(0).optional(),
  watts: z.number().min(0).optional(),
});

const listing = mapping({ groups: listOf(group, "name") });

export type ListedGroup = z.output<typeof group>;
export type ListedMachine = z.output<typeof machine>;

function listOf<Key extends string, T extends Record<Key, string>>(
  item: z.ZodType<T>,
  key: Key,
): z.ZodType<T[]> {
  return z.array(item).superRefine((items, context) => {
    const seen = new Set<string>();
    for (const [index, { [key]: name }] of items.entries()) {
      if (seen.has(name))
        context.addIssue({ code: "custom", path: [index, key], message: `${name} comes twice` });
      seen.add(name);
    }
  });
}

/** Reads what `list` printed. */
export function readListing(output: Uint8Array): ListedGroup[] {
  // The decoder drops a byte order mark.
  const printed = new TextDecoder().decode(output);
  if (printed.trim() === "")
    throw new EnvironmentError("rejected", 'list printed nothing; expected {"groups": [...]}');
  let data: unknown;
  try {
    // Tools such as jq write null for what is absent.
    data = JSON.parse(printed, (_key, value: unknown) => value ?? undefined);
  } catch (error) {
    throw new EnvironmentError("rejected", `list did not print JSON: ${errorText(error)}`);
  }
  const result = listing.safeParse(data);
  if (result.success) return result.data.groups;
  const problems = problemsOf(result.error.issues, data)
    .slice(0, MOST_PROBLEMS)
    .map(({ path, message }) => `${formatPath(path) || "the whole"}: ${message}`);
  throw new EnvironmentError("rejected", `the output of list is wrong at ${problems.join("; at ")}`);
}
