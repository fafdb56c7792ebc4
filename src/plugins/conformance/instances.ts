import type { Closable } from "../../contracts/closable.ts";
import { type Checks, type ConformanceCase, casesOf } from "./case.ts";

/** Each call gives another instance of the plugin on the same data, as a restart or a second server would. */
export type Opener<Plugin> = () => Plugin | Promise<Plugin>;

export interface StorageSubject<Plugin> {
  /** Makes a new, empty place for the plugin's data. It is called once for each case. */
  newStore(): Opener<Plugin> | Promise<Opener<Plugin>>;
}

/** One case's instances of a plugin that stores something. */
export class Instances<Plugin extends Closable> {
  readonly #opener: Opener<Plugin>;
  readonly #open = new Set<Plugin>();

  constructor(opener: Opener<Plugin>) {
    this.#opener = opener;
  }

  async open(): Promise<Plugin> {
    const plugin = await this.#opener();
    this.#open.add(plugin);
    return plugin;
  }

  async restart(): Promise<Plugin> {
    await this.close();
    return await this.open();
  }

  async close(): Promise<void> {
    for (const plugin of this.#open) {
      this.#open.delete(plugin);
      await plugin.close?.();
    }
  }
}

export type StorageChecks<Plugin extends Closable> = Record<
  string,
  (plugin: Plugin, instances: Instances<Plugin>) => Promise<void>
>;

/** Gives each check an instance on an empty store, and closes all that it opened. */
export function storageCases<Plugin extends Closable>(
  subject: StorageSubject<Plugin>,
  checks: StorageChecks<Plugin>,
): ConformanceCase[] {
  const opening: Checks<Instances<Plugin>> = {};
  for (const [name, check] of Object.entries(checks))
    opening[name] = async (instances) => await check(await instances.open(), instances);
  return casesOf(async () => new Instances(await subject.newStore()), opening);
}
