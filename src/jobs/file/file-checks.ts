// The rules for `checkout`, `artifacts` and `cache`.
import type { Path, Problem } from "../../formats/input-error.ts";
import { checkSource } from "./checkout.ts";
import type { ExpressionCheck } from "./expression-check.ts";
import { sourcesOf } from "./expression.ts";
import { isFreeText, type Param } from "./params.ts";
import type { TaskSettings } from "./schema.ts";
import { hasExpression } from "./template.ts";

const LONGEST_PATH = 500;

/** Each list of paths, with its place in the task. */
export function pathListsOf({ artifacts, cache = [] }: TaskSettings): { at: Path; paths: string[] }[] {
  const lists = cache.flatMap((one, index) =>
    (["paths", "keyFiles"] as const).map((key) => ({
      at: [...(cache.length > 1 ? ["cache", index] : ["cache"]), key],
      paths: one[key] ?? [],
    })),
  );
  return [{ at: ["artifacts"], paths: artifacts ?? [] }, ...lists].filter((list) => list.paths.length > 0);
}

/** The first setting of the task that moves files. */
export function fileSettingOf({ checkout, artifacts, cache }: TaskSettings): string | undefined {
  return checkout ? "checkout" : artifacts?.length ? "artifacts" : cache?.length ? "cache" : undefined;
}

export function checkPaths(at: Path, list: string[]): Problem[] {
  const problems = list.flatMap((written, index) => {
    const message = whyNoPath(written.replace(/^!/, ""));
    return message === undefined ? [] : [{ path: [...at, index], message }];
  });
  const isAllExcluded = list.every((path) => path.startsWith("!"));
  return isAllExcluded ? [{ path: at, message: "a ! only leaves out; name what to take as well" }] : problems;
}

function whyNoPath(path: string): string | undefined {
  if (path.trim() === "") return "this cannot be empty";
  if (path.length > LONGEST_PATH) return `a path may have up to ${LONGEST_PATH} characters`;
  if (path.includes("\n")) return "write the paths as a list, each after a dash";
  if (/^(\/|~\/|~$|\$\{?HOME\b)/.test(path) || path.split("/").includes(".."))
    return "a path must lie within the working directory; have a step put the files there";
  if ((path.match(/[{*]/g)?.length ?? 0) > 10 || /\{[^}]*\.\./.test(path))
    return "this pattern is too intricate; use up to 10 of * and {, and no range";
  return undefined;
}

export function checkFileSettings(
  task: TaskSettings,
  params: Record<string, Param>,
  check: ExpressionCheck,
): Problem[] {
  const { checkout, cache = [], command } = task;
  const problems: Problem[] = [];
  const setting = fileSettingOf(task);
  if (setting && command)
    problems.push({
      path: [setting],
      atKey: true,
      message: "moving files takes a shell; write `steps` in place of `command`",
    });
  for (const { at, paths: list } of pathListsOf(task)) {
    for (const [index, path] of list.entries()) check.template([...at, index], path);
    problems.push(...checkPaths(at, list));
  }
  for (const [index, { key, keyFiles, paths: kept }] of cache.entries()) {
    const path = cache.length > 1 ? ["cache", index] : ["cache"];
    check.template([...path, "key"], key);
    if (kept.length === 0) problems.push({ path: [...path, "paths"], message: "list at least one" });
    if (key === undefined && !keyFiles?.length)
      problems.push({ path, message: "say when the cache is out of date, with `keyFiles` or `key`" });
  }
  if (!checkout) return problems;
  check.template(["checkout", "ref"], checkout.ref);
  const isFree = (name: string): boolean => {
    const param = name.startsWith("params.") ? params[name.slice("params.".length)] : undefined;
    return param ? isFreeText(param) : name.startsWith("tasks.");
  };
  const parts = check.template(["checkout", "repo"], checkout.repo);
  if (parts.some((part) => typeof part !== "string" && sourcesOf(part).some(isFree)))
    problems.push({
      path: ["checkout", "repo"],
      message: "free text cannot pick the repository; use a parameter that has `choices`",
    });
  const known = (typed?: string): string | undefined =>
    typed === undefined || hasExpression(typed) ? undefined : typed;
  return [...problems, ...checkSource({ repo: known(checkout.repo), ref: known(checkout.ref) }, checkout)];
}
