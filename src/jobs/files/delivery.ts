// Fills an attempt's directory before its first step.
import { createHash } from "node:crypto";
import type { AttemptHandle } from "../../contracts/env-runner.ts";
import { failureOf } from "../../contracts/environment-error.ts";
import { digestOf } from "../../formats/digest.ts";
import { type Bytes, readTar, type TarEntry, writeTar } from "../../formats/tar.ts";
import { errorText } from "../../formats/thrown.ts";
import { Layout, plainName } from "./layout.ts";
import { type CachePlan, type FilePlan, placesOf } from "./plan.ts";
import { Selection } from "./selection.ts";
import type { FileService } from "./service.ts";
import type { AttemptFiles, CacheUse } from "./state.ts";
import { artifactsKey, cacheKey, type FileStore, usedKey } from "./store.ts";
import { againIfBroken, entriesFrom, type Site, withContext } from "./transfer.ts";

// Enough to notice the tasks of a matrix overwriting each other, in bounded memory.
const MOST_NAMES_COMPARED = 20_000;
const OWNER_ALL = 0o700;

export const GONE = "the files have expired, or are on another server's disk; run the whole job again";

interface Order {
  job: string;
  checkoutKey: string | undefined;
  inputs: FilePlan["inputs"];
  caches: FilePlan["caches"];
  /** What else a cache's contents depend on. */
  platform: unknown;
}

/** A part of a cache is in the directory. The cache has been dropped, so another attempt will fare better. */
export class SpoiltByCache extends Error {}

/** One try at it. All of it can be repeated. */
export class Delivery {
  readonly #service: FileService;
  readonly #site: Site;
  readonly #order: Order;
  readonly #layout = new Layout();
  readonly #cached: Selection[];
  /** What a cache would replace, though it is newer than any cache. */
  readonly #fresh = new Set<string>();
  readonly #origins = new Map<string, string>();
  readonly #warnings = new Map<string, string>();

  constructor(service: FileService, site: Site, order: Order) {
    this.#service = service;
    this.#site = site;
    this.#order = order;
    this.#cached = order.caches.map(({ paths }) => new Selection(paths));
  }

  async send(): Promise<AttemptFiles> {
    const { checkoutKey, inputs, caches } = this.#order;
    const { below } = placesOf(this.#site.workingDirectory);
    if (checkoutKey === undefined && inputs.length === 0)
      await withContext("files cannot be moved", () => this.#probe());
    if (checkoutKey !== undefined) {
      await withContext("the checkout could not be sent", async () =>
        this.#put(await this.#open(checkoutKey), "", ({ name }) => {
          if (name === ".gitmodules")
            this.#warnings.set(name, "the checkout leaves the folders of submodules empty");
          if (name.startsWith(below)) this.#noteFresh(name.slice(below.length));
          return true;
        }),
      );
    }
    for (const { task, attempt } of inputs) {
      await withContext(`the artifacts of ${task} could not be sent`, async () =>
        this.#put(await this.#open(artifactsKey(attempt)), below, ({ name, type }) => {
          this.#noteFresh(name);
          if (type !== "directory") this.#noteOrigin(name, task);
          return true;
        }),
      );
    }
    const uses: CacheUse[] = [];
    const { caches: store } = this.#service;
    for (const cache of caches) {
      if (!store) break;
      const digest = await withContext("the cache's keyFiles could not be read", () =>
        againIfBroken(() => this.#digestOf(cache)),
      );
      const isRestored =
        digest !== undefined && (await this.#restore(store, cacheKey(this.#order.job, digest), below));
      uses.push({ digest, status: isRestored ? "restored" : "missed" });
    }
    return { sent: true, caches: uses, warnings: [...this.#warnings.values()] };
  }

  /** Asks for a file that is not there. */
  async #probe(): Promise<void> {
    for await (const _entry of entriesFrom(this.#site, new Selection([".ebbtide-probe"])));
  }

  async #open(key: string): Promise<Bytes> {
    const archive = await this.#service.store.read(key);
    if (archive) return archive;
    throw new Error(GONE);
  }

  #noteFresh(name: string): void {
    if (this.#cached.some((selection) => selection.includes(name))) this.#fresh.add(name);
  }

  #noteOrigin(name: string, task: string): void {
    const earlier = this.#origins.get(name);
    if (earlier !== undefined && earlier !== task && !this.#warnings.has("overlap"))
      this.#warnings.set(
        "overlap",
        `${earlier} and ${task} both have the artifact ${name}; the last one's is used`,
      );
    if (this.#origins.size < MOST_NAMES_COMPARED) this.#origins.set(name, task);
  }

  async #digestOf({ paths, keyFiles, key }: CachePlan): Promise<string | undefined> {
    const selection = new Selection(keyFiles);
    const contents = new Map<string, string | undefined>();
    for await (const entry of keyFiles.length > 0 ? entriesFrom(this.#site, selection) : []) {
      const name = plainName(entry.name);
      if ((entry.type !== "file" && entry.type !== "link") || !selection.includes(name)) continue;
      const hash = createHash("sha256");
      for await (const piece of entry.content ?? []) hash.update(piece);
      contents.set(
        name,
        entry.type === "link" ? contents.get(plainName(entry.target ?? "")) : hash.digest("hex"),
      );
    }
    if (keyFiles.length === 0 || contents.size > 0)
      return digestOf([this.#order.platform, paths, key, [...contents].sort(([a], [b]) => (a < b ? -1 : 1))]);
    const message = `the cache is not used, since no file matches its keyFiles: ${keyFiles.join(", ")}`;
    this.#warnings.set(message, message);
    return undefined;
  }

  async #restore(caches: FileStore, key: string, below: string): Promise<boolean> {
    const archive = await caches.read(key).catch((error: unknown) => {
      this.#warnings.set("cache", `the cache could not be read: ${errorText(error)}`);
    });
    if (!archive) return false;
    try {
      await this.#put(
        archive,
        below,
        ({ name, target = "", type }) =>
          !this.#fresh.has(name) && !(type === "link" && this.#fresh.has(target)),
      );
    } catch (error) {
      if (this.#site.signal.aborted || failureOf(error).kind !== "rejected") throw error;
      await caches.remove(key);
      throw new SpoiltByCache(`the cache could not be restored, and was dropped: ${errorText(error)}`);
    }
    // It would only expire sooner.
    await caches.write(usedKey(key), writeTar([])).catch(() => undefined);
    return true;
  }

  async #put(archive: Bytes, prefix: string, isWanted: (entry: TarEntry) => boolean): Promise<void> {
    const layout = this.#layout;
    const source = readTar(archive);
    // Begun here, so that the stored file is closed even if the runner never reads.
    const first = await source.next();
    async function* entries(): AsyncGenerator<TarEntry> {
      const locked: TarEntry[] = [];
      for (let next = first; !next.done; next = await source.next()) {
        const stored = { ...next.value, name: plainName(next.value.name) };
        if (!isWanted(stored)) continue;
        const target = stored.type === "link" ? `${prefix}${stored.target}` : stored.target;
        const entry = layout.admit({ ...stored, name: `${prefix}${stored.name}`, target });
        if (!entry) continue;
        // BusyBox would make a read-only folder at once, and then fail to fill it.
        const isLocked = entry.type === "directory" && (entry.mode & OWNER_ALL) !== OWNER_ALL;
        if (isLocked) locked.push(entry);
        yield isLocked ? { ...entry, mode: entry.mode | OWNER_ALL } : entry;
      }
      yield* locked.toReversed();
    }
    const { handle, workingDirectory, signal } = this.#site;
    try {
      await putFiles(handle, writeTar(entries()), { directory: placesOf(workingDirectory).root, signal });
    } finally {
      void source.return(undefined).catch(() => undefined);
    }
  }
}

async function putFiles(
  handle: AttemptHandle,
  ...call: Parameters<Required<AttemptHandle>["putFiles"]>
): Promise<void> {
  if (!handle.putFiles) throw new Error("this environment cannot move files");
  await handle.putFiles(...call);
}
