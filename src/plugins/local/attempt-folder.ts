import { execFile } from "node:child_process";
import { constants, existsSync } from "node:fs";
import { open, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { unless } from "../../formats/thrown.ts";

/** Ebbtide writes the first four; host.sh and steps.sh write the others. */
type FileName =
  | "ref.json"
  | "launch.json"
  | "stopped"
  | `release-${string}`
  | "claimed"
  | "pid"
  | "lifeline"
  | "output"
  | "report";

/** All that is known of a local attempt is in its folder, so that any process can attach to it. */
export class AttemptFolder {
  readonly directory: string;
  readonly workspace: string;

  constructor(directory: string) {
    this.directory = directory;
    this.workspace = join(directory, "work");
  }

  path(name: FileName): string {
    return join(this.directory, name);
  }

  has(name: FileName): boolean {
    return existsSync(this.path(name));
  }

  async read(name: FileName): Promise<string | undefined> {
    return await unless(["ENOENT", "ENOTDIR"], readFile(this.path(name), "utf8"));
  }

  /** True if this call made the file; false if it was there already, or the folder is gone. */
  async create(name: FileName, content = ""): Promise<boolean> {
    const writing = writeFile(this.path(name), content, { flag: "wx", mode: 0o600 }).then(() => true);
    return (await unless(["EEXIST", "ENOENT"], writing)) ?? false;
  }

  async pid(): Promise<number | undefined> {
    const text = await this.read("pid");
    return text?.endsWith("\n") ? Number(text) : undefined;
  }

  async ranMs(): Promise<number | undefined> {
    const [began, ended] = await Promise.all(
      (["pid", "report"] as const).map((name) => unless(["ENOENT"], stat(this.path(name)))),
    );
    return began && ended && Math.max(0, Math.round(ended.mtimeMs - began.mtimeMs));
  }

  /** Opening a FIFO for writing, without waiting, works only while the script holds its other end. */
  async scriptIsAlive(): Promise<boolean> {
    const opening = open(this.path("lifeline"), constants.O_WRONLY | constants.O_NONBLOCK);
    const lifeline = await unless(["ENXIO", "ENOENT"], opening);
    await lifeline?.close();
    return lifeline !== undefined;
  }

  async remove(): Promise<void> {
    const removeAll = (): Promise<void> =>
      rm(this.directory, { recursive: true, force: true, maxRetries: 3 });
    try {
      await removeAll();
    } catch {
      // Tools such as Go leave folders that even their owner may not write to.
      await promisify(execFile)("chmod", ["-R", "u+rwX", this.directory]);
      await removeAll();
    }
  }
}
