import * as z from "zod";
import { mapping, type Reader, section, text } from "../../formats/fields.ts";
import { InputError } from "../../formats/input-error.ts";
import { suggest } from "../../formats/suggestion.ts";

const MAX_VALUE_BYTES = 64 * 1024;

export const paramSchema = section(
  mapping({
    type: z.enum(["string", "number", "integer", "boolean"]).default("string"),
    default: text.optional().describe("Without one, the parameter is required."),
    choices: z.array(text).min(1, "list at least one choice").optional().describe("The only values allowed."),
    description: text.optional(),
  }),
);

export type Param = z.output<typeof paramSchema>;

const FORMS: Record<Param["type"], [pattern: RegExp, words: string]> = {
  string: [/^[^\0]*$/, "text without NUL"],
  number: [/^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$/, "a number"],
  integer: [/^[+-]?\d+$/, "a whole number"],
  boolean: [/^(true|false)$/i, "true or false"],
};

export function paramReader({ type, choices }: Pick<Param, "type" | "choices">): Reader<string> {
  return (typed) => {
    const [pattern, words] = FORMS[type];
    if (Buffer.byteLength(typed) > MAX_VALUE_BYTES)
      return { error: "the value is longer than the limit of 64 KiB" };
    const shown = JSON.stringify(typed.slice(0, 80));
    if (!pattern.test(typed) || !typed.isWellFormed()) return { error: `${shown} is not ${words}` };
    if (choices && !choices.includes(typed))
      return { error: `${shown} is not a choice; ${suggest(typed, choices)}` };
    return { value: type === "boolean" ? typed.toLowerCase() : typed };
  };
}

/** Whether whoever starts a run, rather than the job's author, decides what the text can be. */
export function isFreeText({ type, choices }: Param): boolean {
  return type === "string" && choices === undefined;
}

/** A value for every parameter: the given one, else its default. */
export function resolveParams(
  params: Record<string, Param>,
  given: ReadonlyMap<string, string>,
): Record<string, string> {
  const known = Object.keys(params);
  const problems = [...given.keys()]
    .filter((name) => !known.includes(name))
    .map((name) => ({ field: `params.${name}`, message: `unknown parameter; ${suggest(name, known)}` }));
  const values = new Map<string, string>();
  for (const [name, param] of Object.entries(params)) {
    const typed = given.get(name) ?? param.default;
    const result =
      typed === undefined
        ? { error: `this parameter has no default; give it a value, as with --param ${name}=VALUE` }
        : paramReader(param)(typed);
    if (result.error === undefined) values.set(name, result.value);
    else problems.push({ field: `params.${name}`, message: result.error });
  }
  if (problems.length > 0) throw new InputError(problems);
  return Object.fromEntries(values);
}
