import type { Config } from "../../contracts/config.ts";
import type { Plugin } from "../../contracts/plugin.ts";
import type { Path, Problem } from "../../formats/input-error.ts";
import { isMapping, type Validated, validate } from "../../formats/validation.ts";

type Reference = { kind: keyof Config & ("secret" | "setting"); name: string };

/** Replaces each `{secret: NAME}` and `{setting: NAME}` by its value, then checks the options. */
export async function readOptions(
  plugin: Pick<Plugin, "options">,
  written: unknown,
  config: Config,
): Promise<Validated<unknown>> {
  const missing: Problem[] = [];
  const options = await replace(written, [], async ({ kind, name }, path) => {
    const value = await config[kind](name);
    if (value === undefined)
      missing.push({ path, message: `the ${kind} ${name} has no value; set it and try again` });
    return value;
  });
  if (missing.length > 0) return { problems: missing };
  return plugin.options ? await validate(plugin.options, options) : { value: options };
}

/** Checks what can be checked where the settings and secrets are not at hand. */
export async function checkOptions(
  plugin: Pick<Plugin, "options">,
  written: unknown,
): Promise<{ value?: unknown; problems: Problem[] }> {
  const unknown = new Set<string>();
  const options = await replace(written, [], async ({ name }, path) => {
    unknown.add(JSON.stringify(path));
    return name;
  });
  const result = plugin.options ? await validate(plugin.options, options) : { value: options };
  if (!result.problems) return { value: result.value, problems: [] };
  return {
    problems: result.problems.filter(({ path, atKey }) => atKey || !unknown.has(JSON.stringify(path))),
  };
}

async function replace(
  value: unknown,
  path: Path,
  lookUp: (reference: Reference, path: Path) => Promise<unknown>,
): Promise<unknown> {
  if (Array.isArray(value))
    return await Promise.all(value.map((item, index) => replace(item, [...path, index], lookUp)));
  if (!isMapping(value)) return value;
  const entries = Object.entries(value);
  const [kind, name] = entries.length === 1 && path.length > 0 ? (entries[0] ?? []) : [];
  if ((kind === "secret" || kind === "setting") && typeof name === "string")
    return await lookUp({ kind, name }, path);
  const replaced = entries.map(async ([key, item]) => [key, await replace(item, [...path, key], lookUp)]);
  return Object.fromEntries(await Promise.all(replaced));
}
