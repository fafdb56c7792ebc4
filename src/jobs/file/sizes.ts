import type { Path, Problem } from "../../formats/input-error.ts";
import { formatBytes } from "../../formats/quantity.ts";

// Linux allows 128 KiB for one variable or argument, name included.
const MAX_VALUE_BYTES = 127 * 1024;
// With every `$` doubled, this still fits into the 1.5 MiB that a cluster stores for one Pod.
const MAX_TASK_BYTES = 512 * 1024;

/** `values` are variables and arguments, which cannot be split as a script can. */
export function checkSizes(scripts: string[], values: { path: Path; text: string }[]): Problem[] {
  const problems = values
    .filter(({ text }) => Buffer.byteLength(text) > MAX_VALUE_BYTES)
    .map(({ path }) => ({
      path,
      message: `the value is longer than the limit of ${formatBytes(MAX_VALUE_BYTES)}`,
    }));
  const total = [...scripts, ...values.map(({ text }) => text)].reduce(
    (sum, text) => sum + Buffer.byteLength(text),
    0,
  );
  if (problems.length > 0 || total <= MAX_TASK_BYTES) return problems;
  const limit = `${formatBytes(total)}, past the limit of ${formatBytes(MAX_TASK_BYTES)}`;
  return [
    { path: ["steps"], message: `scripts and variables come to ${limit}; put large files into the image` },
  ];
}
