import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Path, Problem } from "./input-error.ts";
import { suggest } from "./suggestion.ts";

export type Validated<T> = { value: T; problems?: undefined } | { problems: Problem[] };

/** What zod adds to the standard issue. A plugin's schema from another library simply has none of it. */
interface Issue extends StandardSchemaV1.Issue {
  code?: string;
  expected?: string;
  keys?: string[];
  values?: unknown[];
  errors?: Issue[][];
  issues?: Issue[];
}

const TYPE_WORDS: Record<string, string> = {
  object: "a mapping of keys to values",
  record: "a mapping of keys to values",
  array: "a list",
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
};

export async function validate<T>(
  schema: StandardSchemaV1<unknown, T>,
  input: unknown,
): Promise<Validated<T>> {
  const result = await schema["~standard"].validate(input);
  if (!result.issues) return { value: result.value };
  return { problems: problemsOf(result.issues, input) };
}

export function problemsOf(issues: readonly StandardSchemaV1.Issue[], input: unknown): Problem[] {
  return issues.flatMap((issue) => explain(issue, [], input));
}

function explain(issue: Issue, prefix: Path, input: unknown): Problem[] {
  const path = [...prefix, ...pathOf(issue)];
  const value = path.reduce<unknown>(
    (parent, key) => (isMapping(parent) || Array.isArray(parent) ? Reflect.get(parent, key) : undefined),
    input,
  );
  if (issue.code === "unrecognized_keys" && issue.keys) {
    // `mapping` writes one line for each key.
    const lines = issue.message.split("\n");
    return issue.keys.map((key, index) => ({
      path: [...path, key],
      message: lines[index] ?? "unknown key",
      atKey: true,
    }));
  }
  if (issue.code === "invalid_key")
    return [{ path, message: issue.issues?.[0]?.message ?? issue.message, atKey: true }];
  if (value === undefined && issue.code?.startsWith("invalid_"))
    return [{ path, message: "this key is required" }];
  if (issue.code === "invalid_union") {
    const meant = issue.errors
      ?.filter((branch) => !isOtherType(branch))
      .toSorted((a, b) => misfit(a) - misfit(b))[0];
    if (meant) return meant.flatMap((inner) => explain(inner, path, input));
  }
  if (issue.code === "invalid_value" && issue.values) {
    const typed = typeof value === "string" ? value : JSON.stringify(value);
    return [{ path, message: `"${typed}" is not allowed here; ${suggest(typed, issue.values.map(String))}` }];
  }
  const expected = issue.code === "invalid_type" && TYPE_WORDS[issue.expected ?? ""];
  return [{ path, message: expected ? `expected ${expected}` : issue.message }];
}

function pathOf(issue: Issue): Path {
  const keys = (issue.path ?? []).map((step) => (typeof step === "object" ? step.key : step));
  return keys.map((key) => (typeof key === "symbol" ? key.toString() : key));
}

/** Whether a union's branch failed on the value's very type, so that the user cannot have meant it. */
function isOtherType(branch: Issue[]): boolean {
  return branch.some(
    (issue) =>
      pathOf(issue).length === 0 && (issue.code === "invalid_type" || issue.errors?.every(isOtherType)),
  );
}

function misfit(branch: Issue[]): number {
  return branch.reduce((sum, issue) => sum + (issue.keys?.length ?? 1), 0);
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
