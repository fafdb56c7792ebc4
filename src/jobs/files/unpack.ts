import { createWriteStream } from "node:fs";
import { chmod, link, lstat, mkdir, rm, symlink, utimes } from "node:fs/promises";
import { join, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Bytes, readTar } from "../../formats/tar.ts";
import { unless } from "../../formats/thrown.ts";
import { Layout } from "./layout.ts";

/** Unpacks into a user's own folder, which may hold anything already. Files of the same name are replaced. */
export async function unpack(archive: Bytes, directory: string): Promise<void> {
  const layout = new Layout();
  const folders: { path: string; mode: number; mtime: Date }[] = [];
  const checked = new Set<string>();
  // The disk has the last word: it knows the links that were there before, and whether it ignores case.
  const enter = async (parts: string[]): Promise<string> => {
    let path = directory;
    for (const part of parts) {
      path = join(path, part);
      if (checked.has(path)) continue;
      const found = await unless(["ENOENT"], lstat(path));
      if (found && !found.isDirectory())
        throw new Error(`${path} is in the way: it is a file or a link, not a folder`);
      if (!found) await mkdir(path);
      checked.add(path);
    }
    return path;
  };
  const placeOf = async (name: string): Promise<string> =>
    join(await enter(name.split("/").slice(0, -1)), name.slice(name.lastIndexOf("/") + 1));

  await mkdir(directory, { recursive: true });
  for await (const given of readTar(archive)) {
    const entry = layout.admit(given);
    if (!entry) continue;
    const { name, type, mode, mtime, target = "", content = [] } = entry;
    if (sep === "\\" && /[\\:]/.test(type === "link" ? name + target : name))
      throw new Error(`${name} cannot be a file's name on Windows`);
    if (type === "directory") {
      folders.push({ path: await enter(name.split("/")), mode, mtime });
      continue;
    }
    const path = await placeOf(name);
    await rm(path, { force: true });
    if (type === "symlink") await symlink(target, path);
    else if (type === "link") await link(await placeOf(target), path);
    else {
      await pipeline(content, createWriteStream(path, { flags: "wx", mode: 0o600 }));
      await Promise.all([chmod(path, mode), utimes(path, mtime, mtime)]);
    }
  }
  for (const { path, mode, mtime } of folders.toReversed())
    await Promise.all([chmod(path, mode), utimes(path, mtime, mtime)]);
}
