// Reads what a task's steps wrote to $EBBTIDE_OUTPUT.
import type { AttemptResult } from "../../contracts/attempt.ts";
import { formatBytes } from "../../formats/quantity.ts";
import { suggest } from "../../formats/suggestion.ts";

// With the rest of the report, this fits into the 4 KiB of a container's termination message.
export const MAX_OUTPUT_BYTES = 3072;

type Reading = { outputs: Record<string, string> } | { fault: string };

/** `mask` hides secrets. A later line for the same name wins. */
export function readOutputs(
  names: string[],
  written: AttemptResult["outputs"],
  mask: (text: string) => string,
): Reading {
  if (written === undefined)
    return {
      fault:
        "its outputs did not come back: the image has no `head`, a step removed the file, or the environment cut them short or has none",
    };
  if (Buffer.byteLength(written) > MAX_OUTPUT_BYTES)
    return { fault: `its outputs are past the limit of ${formatBytes(MAX_OUTPUT_BYTES)}; use an artifact` };
  if (mask(written) !== written)
    return {
      fault:
        "its outputs hold a secret, and outputs are stored and shown; give the next task the secret itself",
    };
  if (/[\0\uFFFD]/.test(written))
    return { fault: "its outputs are not UTF-8 text; encode them, as with base64" };

  const values = new Map<string, string>();
  const lines = written.split(/\r?\n/);
  for (let at = 0; at < lines.length; at++) {
    if (lines[at] === "") continue;
    const [, name, operator, rest = ""] = /^([^=<]+)(=|<<)(.*)$/s.exec(lines[at] ?? "") ?? [];
    if (name === undefined)
      return {
        fault: `line ${at + 1} of $EBBTIDE_OUTPUT is not NAME=value; for several lines, write NAME<<END`,
      };
    if (!names.includes(name))
      return {
        fault: `it set ${JSON.stringify(name.slice(0, 100))}, which is not among its \`outputs\`; ${suggest(name, names)}`,
      };
    const end = operator === "=" ? at : lines.indexOf(rest, at + 1);
    if (end < 0)
      return { fault: `its output ${name} is not closed with a line ${JSON.stringify(rest.slice(0, 100))}` };
    values.set(name, operator === "=" ? rest : lines.slice(at + 1, end).join("\n"));
    at = end;
  }
  const missing = names.find((name) => !values.has(name));
  if (missing === undefined) return { outputs: Object.fromEntries(values) };
  return { fault: `it did not set its output ${missing}; add echo "${missing}=value" >> "$EBBTIDE_OUTPUT"` };
}
