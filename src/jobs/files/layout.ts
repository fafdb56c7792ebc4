import type { TarEntry } from "../../formats/tar.ts";

// BusyBox's tar ignores an extended header of more than 4 KiB, which has to hold a name and a link's target.
const LONGEST_NAME_BYTES = 2000;

/**
 * What archives have put into one folder so far. It admits only entries that stay inside, whichever tar unpacks
 * them, and however often. A symbolic link may point anywhere, but nothing is ever written through one.
 */
export class Layout {
  readonly #links = new Map<string, string>();
  readonly #folders = new Set<string>();

  /** Gives the entry in its plainest form, or nothing for one that is not kept, such as a socket or a device. */
  admit(entry: TarEntry): TarEntry | undefined {
    const name = plainName(entry.name);
    const type = entry.type === "contiguous-file" ? "file" : entry.type;
    if (name === "" || !["file", "directory", "symlink", "link"].includes(type)) return undefined;
    const parents = this.#parentsOf(name);
    // Without setuid and setgid: whoever unpacks it is its owner.
    const plain = { name, type, mode: entry.mode & 0o1777, mtime: entry.mtime, size: 0 };
    const target = type === "link" ? plainName(entry.target ?? "") : (entry.target ?? "");
    // What GNU tar makes of a file that it was asked for twice.
    if (type === "link" && target === name) return undefined;
    if (type === "link") this.#parentsOf(target);
    const pointsTo = type === "symlink" ? target : type === "link" ? this.#links.get(target) : undefined;

    if (pointsTo === undefined ? this.#links.has(name) && type === "directory" : this.#folders.has(name))
      throw new Error(`${name} is both a folder and a symbolic link`);
    for (const parent of parents) this.#folders.add(parent);
    if (type === "directory") this.#folders.add(name);
    if (pointsTo === undefined)
      return {
        ...plain,
        ...(type === "file" && { size: entry.size, content: entry.content }),
        ...(type === "link" && { target }),
      };
    if (pointsTo === "") throw new Error(`the link ${name} has no target`);
    checkSpelling(pointsTo);
    this.#links.set(name, pointsTo);
    return { ...plain, type: "symlink", target: pointsTo };
  }

  #parentsOf(name: string): string[] {
    const parents = [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
    const link = parents.find((parent) => this.#links.has(parent));
    if (link !== undefined)
      throw new Error(`${name} lies behind the symbolic link ${link}, which is never followed`);
    return parents;
  }
}

/** With no `.` and no slash at either end. It is empty for the folder itself. */
export function plainName(name: string): string {
  const parts = name.split("/").filter((part) => part !== "" && part !== ".");
  if (name.startsWith("/") || parts.includes(".."))
    throw new Error(`${name.slice(0, 200)} leads out of its folder`);
  checkSpelling(name);
  return parts.join("/");
}

function checkSpelling(name: string): void {
  if (name.includes("\uFFFD"))
    throw new Error(`the name ${name.slice(0, 200)} is not UTF-8; rename it, or pack it in a step`);
  if (Buffer.byteLength(name) > LONGEST_NAME_BYTES)
    throw new Error(`the name ${name.slice(0, 80)}… is longer than the limit of ${LONGEST_NAME_BYTES} bytes`);
}
