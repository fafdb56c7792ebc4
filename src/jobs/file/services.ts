import * as z from "zod";
import {
  filledText,
  mapping,
  namedEntries,
  readBy,
  readBytes,
  readCores,
  section,
  text,
  wholeNumber,
} from "../../formats/fields.ts";
import type { Problem } from "../../formats/input-error.ts";
import type { TaskSettings } from "./schema.ts";

const MOST_SERVICES = 10;

const name = z
  .string()
  .regex(
    /^(?!localhost$)[a-z]([a-z\d-]{0,61}[a-z\d])?$/,
    "a service's name is its host name: up to 63 small letters, digits and -, and not localhost",
  );

const words = z
  .array(text, 'write a list, such as ["redis-server", "--save", ""]')
  .min(1, "list at least one");
const amounts = { cpu: readBy(readCores).optional(), memory: readBy(readBytes).optional() };

const keys = {
  image: filledText,
  command: words.optional().describe("Replaces the image's entry point, and its arguments."),
  args: words.optional().describe("Replaces only the arguments."),
  ready: z
    .union([words, filledText.transform((line) => ["sh", "-c", line])])
    .optional()
    .describe("A command that succeeds in the service once it is ready."),
  port: wholeNumber(1, 65_535).optional().describe("In place of `ready`: it is ready once it listens here."),
  resources: section(mapping({ ...amounts, limits: section(mapping(amounts)) })),
};

export function servicesSetting<Env>(
  env: z.ZodType<Env>,
): z.ZodOptional<z.ZodType<Record<string, z.output<z.ZodObject<typeof keys>> & { env: Env }>>> {
  return namedEntries(name, mapping({ ...keys, env }))
    .refine(
      (all) => Object.keys(all).length <= MOST_SERVICES,
      `a task may have up to ${MOST_SERVICES} services`,
    )
    .optional()
    .describe("Containers beside the task, such as a database, which it reaches by their names.");
}

export function checkServices({ services = {} }: TaskSettings): Problem[] {
  return Object.entries(services).flatMap(([service, settings]) => {
    const problems: Problem[] = [];
    const refuse = (message: string, ...path: string[]): unknown =>
      problems.push({ path: ["services", service, ...path], message });
    const { env, ready, port, resources } = settings;
    if (ready && port !== undefined) refuse("write `ready` or `port`, not both", "port");
    for (const [variable, value] of Object.entries(env))
      if (typeof value === "object" && value.as === "file")
        refuse("a service gets a secret only as a value", "env", variable, "as");
    for (const key of ["command", "args", "ready"] as const)
      if (settings[key]?.some((word) => word.includes("${{")))
        refuse("expressions do not work here; pass the value in through env", key);
    for (const key of ["cpu", "memory"] as const)
      if ((resources[key] ?? 0) > (resources.limits[key] ?? Infinity))
        refuse(`the limit is below resources.${key}; raise it`, "resources", "limits", key);
    return problems;
  });
}
