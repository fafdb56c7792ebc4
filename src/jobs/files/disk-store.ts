import { randomUUID } from "node:crypto";
import { mkdir, open, readdir, readFile, rename, rm, rmdir, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Bytes } from "../../formats/tar.ts";
import { errorCode, unless } from "../../formats/thrown.ts";
import { writeNewFile } from "./new-file.ts";
import type { FileStore, StoredFile } from "./store.ts";

const UNFINISHED = "unfinished";
const READ_BYTES = 256 * 1024;

export class DiskStore implements FileStore {
  readonly place: string;
  readonly #flush: boolean;

  /** What is `temporary` need not outlast a power cut. */
  constructor(directory: string, { temporary = false } = {}) {
    this.place = directory;
    this.#flush = !temporary;
  }

  async identity(): Promise<string> {
    const file = join(this.place, "identity");
    await mkdir(this.place, { recursive: true, mode: 0o700 });
    await unless(["EEXIST"], writeFile(file, randomUUID(), { flag: "wx", flush: true }));
    return await readFile(file, "utf8");
  }

  async write(key: string, content: Bytes): Promise<void> {
    const [partial, file] = [join(this.place, UNFINISHED, randomUUID()), join(this.place, key)];
    try {
      await mkdir(dirname(partial), { recursive: true, mode: 0o700 });
      await writeNewFile(partial, content, { flush: this.#flush });
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      await rename(partial, file);
    } catch (error) {
      await rm(partial, { force: true }).catch(() => undefined);
      throw errorCode(error) === "ENOSPC" ? new Error("the disk that Ebbtide keeps files on is full") : error;
    }
  }

  async read(key: string): Promise<Bytes | undefined> {
    const file = await unless(["ENOENT"], open(join(this.place, key)));
    return file?.createReadStream({ highWaterMark: READ_BYTES });
  }

  async has(key: string): Promise<boolean> {
    return (await unless(["ENOENT"], stat(join(this.place, key)))) !== undefined;
  }

  async *list(folder: string): AsyncGenerator<StoredFile> {
    for (const name of (await unless(["ENOENT"], readdir(join(this.place, folder)))) ?? []) {
      const key = `${folder}/${name}`;
      const found = await unless(["ENOENT"], stat(join(this.place, key)));
      if (found?.isDirectory()) yield* this.list(key);
      else if (found) yield { key, bytes: found.size, at: found.mtimeMs };
    }
  }

  async remove(key: string): Promise<void> {
    const file = join(this.place, key);
    await rm(file, { force: true });
    await unless(["ENOENT", "ENOTEMPTY", "EEXIST"], rmdir(dirname(file)));
  }

  async removeUnfinished(before: number): Promise<void> {
    for await (const { key, at } of this.list(UNFINISHED))
      if (at < before) await rm(join(this.place, key), { force: true });
  }
}
