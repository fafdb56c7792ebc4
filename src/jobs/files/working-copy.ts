// A user's folder as it is now, in place of a checkout.
import { createReadStream } from "node:fs";
import { lstat, readdir, readlink } from "node:fs/promises";
import { join } from "node:path";
import type { Bytes, TarEntry } from "../../formats/tar.ts";
import { unless } from "../../formats/thrown.ts";
import { git } from "./git.ts";

/** Without `.git`, and without what git ignores. */
export async function* entriesOfWorkingCopy(directory: string, prefix = ""): AsyncGenerator<TarEntry, void> {
  const call = { cwd: directory, env: process.env };
  const ignored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const isRepository = await git(["rev-parse", "--is-inside-work-tree"], call).then(
    () => true,
    () => false,
  );
  const skipped = new Set(isRepository ? (await git(ignored, call)).split("\0") : []);

  async function* walk(folder: string): AsyncGenerator<TarEntry, void> {
    const children = (await readdir(join(directory, folder))).sort();
    // A submodule ignores by its own rules.
    if (folder !== "" && children.includes(".git"))
      return yield* entriesOfWorkingCopy(join(directory, folder), `${prefix}${folder}`);
    for (const child of children) {
      const [name, path] = [`${folder}${child}`, join(directory, folder, child)];
      if (child === ".git" || skipped.has(name) || skipped.has(`${name}/`)) continue;
      const found = await unless(["ENOENT"], lstat(path));
      const entry = {
        name: `${prefix}${name}`,
        mode: found?.mode ?? 0,
        mtime: found?.mtime ?? new Date(),
        size: 0,
      };
      if (found?.isSymbolicLink()) yield { ...entry, type: "symlink", target: await readlink(path) };
      else if (found?.isFile())
        yield { ...entry, type: "file", size: found.size, content: exactly(path, found.size) };
      else if (found?.isDirectory()) {
        yield { ...entry, type: "directory" };
        yield* walk(`${name}/`);
      }
    }
  }
  yield* walk("");
}

/** The commit that the folder's changes start from, where it has one. */
export async function commitOfWorkingCopy(directory: string): Promise<string | undefined> {
  const asking = git(["rev-parse", "--verify", "--quiet", "HEAD"], { cwd: directory, env: process.env });
  return (await asking.catch(() => undefined))?.trim();
}

async function* exactly(path: string, size: number): Bytes {
  const stream = createReadStream(path, { end: size - 1 });
  yield* stream as Bytes;
  if (stream.bytesRead < size) throw new Error(`${path} changed while it was read`);
}
