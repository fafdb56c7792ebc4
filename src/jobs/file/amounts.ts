import type { Resources } from "../../contracts/attempt.ts";
import { type Reader, readBytes, readCores, readPositiveDuration } from "../../formats/fields.ts";
import type { Path, Problem } from "../../formats/input-error.ts";
import type { TaskSettings } from "./schema.ts";

export type Amounts = Resources & { timeoutMs?: number };

const readGpus: Reader<number> = (typed) =>
  /^\d{1,3}$/.test(typed) ? { value: Number(typed) } : { error: `"${typed}" is not a whole number of GPUs` };

/** The numbers that a task sets. They are kept as text, since each may be an expression. */
export function amountsOf(
  task: TaskSettings,
): { name: keyof Amounts; path: Path; typed: string; read: Reader<number> }[] {
  const { cpu, memory, disk, gpu, limits } = task.resources;
  const all = [
    ["timeoutMs", ["timeout"], task.timeout, readPositiveDuration],
    ["cpu", ["resources", "cpu"], cpu, readCores],
    ["memory", ["resources", "memory"], memory, readBytes],
    ["disk", ["resources", "disk"], disk, readBytes],
    ["gpu", ["resources", "gpu"], gpu, readGpus],
    ["cpuLimit", ["resources", "limits", "cpu"], limits.cpu, readCores],
    ["memoryLimit", ["resources", "limits", "memory"], limits.memory, readBytes],
  ] as const;
  return all.flatMap(([name, path, typed, read]) =>
    typed === undefined ? [] : [{ name, path, typed, read }],
  );
}

/** `resolve` gives a setting's final text, or `undefined` while that is not known. */
export function readAmounts(
  task: TaskSettings,
  resolve: (typed: string) => string | undefined,
): { amounts: Amounts; problems: Problem[] } {
  const amounts: Amounts = {};
  const problems: Problem[] = [];
  for (const { name, path, typed, read } of amountsOf(task)) {
    const text = resolve(typed);
    if (text === undefined) continue;
    const result = read(text);
    if (result.error === undefined) amounts[name] = result.value;
    else problems.push({ path, message: result.error });
  }
  for (const name of ["cpu", "memory"] as const) {
    if ((amounts[name] ?? 0) > (amounts[`${name}Limit`] ?? Infinity)) {
      problems.push({
        path: ["resources", "limits", name],
        message: `the limit is below resources.${name}; raise it`,
      });
    }
  }
  return { amounts, problems };
}
