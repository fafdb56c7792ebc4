import { Minimatch } from "minimatch";

const SHELL_LIKE = { noext: true, nocomment: true, nonegate: true, platform: "linux" } as const;
// Left to us, since a POSIX shell has neither.
const BEYOND_SHELL = /\*\*|[{\\]/;

/** The files that a list of paths names. A folder stands for all in it, and a path after `!` is left out. */
export class Selection {
  /** What to ask a runner for. It may hold more than is selected. */
  readonly roots: string[];
  readonly #wanted: { path: string; pattern: Minimatch }[];
  readonly #unwanted: Minimatch[];
  readonly #matched = new Set<string>();

  constructor(paths: string[]) {
    const wanted = paths.filter((path) => !path.startsWith("!"));
    this.#wanted = wanted.map((path) => ({ path, pattern: new Minimatch(tidy(path), SHELL_LIKE) }));
    this.#unwanted = paths
      .filter((path) => path.startsWith("!"))
      .map((path) => new Minimatch(tidy(path.slice(1)), { ...SHELL_LIKE, dot: true }));
    const roots = [...new Set(wanted.map((path) => rootOf(tidy(path))))];
    const isInside = (root: string, other: string): boolean =>
      root !== other && (other === "." || root.startsWith(`${other}/`));
    this.roots = roots.filter((root) => !roots.some((other) => isInside(root, other)));
  }

  /** The paths that nothing given to `includes` has matched. */
  get unmatched(): string[] {
    return this.#wanted.map(({ path }) => path).filter((path) => !this.#matched.has(path));
  }

  includes(name: string): boolean {
    const lineage = [...name.matchAll(/\/|$/g)].map(({ index }) => name.slice(0, index));
    // As in a shell, a name such as [id] also stands for itself.
    const covers = (pattern: Minimatch): boolean =>
      pattern.pattern === "." || lineage.some((path) => path === pattern.pattern || pattern.match(path));
    if (this.#unwanted.some(covers)) return false;
    const matching = this.#wanted.filter(({ pattern }) => covers(pattern));
    for (const { path } of matching) this.#matched.add(path);
    return matching.length > 0;
  }
}

function tidy(path: string): string {
  const parts = path.split("/").filter((part) => part !== "" && part !== ".");
  if (parts.at(-1) === "**") parts.pop();
  return parts.join("/") || ".";
}

function rootOf(path: string): string {
  const parts = path.split("/");
  const first = parts.findIndex((part) => BEYOND_SHELL.test(part));
  return (first < 0 ? parts : parts.slice(0, first)).join("/") || ".";
}
