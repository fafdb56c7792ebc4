// What the controller remembers of each scaler in a cluster. Its dealings with other writers are stored.
import pLimit from "p-limit";
import { readSetting, writeSetting } from "../../store/settings.ts";
import type { Sql } from "../../store/store.ts";
import { type Memory, NEW_MEMORY } from "./controller.ts";
import type { Dealings } from "./rivals.ts";

const settingOf = (environment: string): string => `scalers of ${environment}`;

/** Whether floors may have been left there, whatever the configuration says by now. */
export async function hasActedIn(sql: Sql, environment: string): Promise<boolean> {
  return (await readSetting(sql, settingOf(environment))) !== undefined;
}

export class Memories {
  readonly #sql: Sql;
  readonly #setting: string;
  readonly #inTurn = pLimit(1);
  #known = new Map<string, Memory>();
  #writer: string | undefined;
  #stored: string | undefined;

  constructor(sql: Sql, environment: string) {
    this.#sql = sql;
    this.#setting = settingOf(environment);
  }

  get hasActed(): boolean {
    return this.#stored !== undefined;
  }

  /** A server that has not been the writer begins from what the last one stored. */
  async open(writer: string | undefined): Promise<void> {
    if (writer !== undefined && writer === this.#writer) return;
    this.#writer = undefined;
    this.#stored = await readSetting(this.#sql, this.#setting);
    const stored = JSON.parse(this.#stored ?? "[]") as [string, Dealings][];
    this.#known = new Map(stored.map(([name, dealings]) => [name, { ...NEW_MEMORY, dealings }]));
    this.#writer = writer;
  }

  of(name: string): Memory {
    return this.#known.get(name) ?? NEW_MEMORY;
  }

  keep(name: string, memory: Memory): void {
    this.#known.set(name, memory);
  }

  /** Before a write to the cluster. */
  async intend(name: string, memory: Memory): Promise<void> {
    this.keep(name, memory);
    await this.#inTurn(() => this.#store());
  }

  /** `names` are all the scalers that there are, if that is known. */
  async close(names: string[] | undefined): Promise<void> {
    for (const name of this.#known.keys()) if (names?.includes(name) === false) this.#known.delete(name);
    if (this.#writer !== undefined && this.hasActed) await this.#store();
  }

  async #store(): Promise<void> {
    const text = JSON.stringify([...this.#known].map(([name, { dealings }]) => [name, dealings]));
    if (text !== this.#stored) await writeSetting(this.#sql, this.#setting, text);
    this.#stored = text;
  }
}
