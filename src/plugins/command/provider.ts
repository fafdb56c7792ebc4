import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Finding } from "../../contracts/env-runner.ts";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import type { PluginContext } from "../../contracts/plugin.ts";
import type { NodeProvider, ProviderGroup } from "../../contracts/provider.ts";
import { errorText } from "../../formats/thrown.ts";
import { Ledger } from "./ledger.ts";
import { type ListedGroup, readListing } from "./listing.ts";
import type { Options } from "./options.ts";
import { Pool } from "./pool.ts";
import { Programs } from "./programs.ts";
import { Switchboard } from "./switchboard.ts";

/** Machines that the user's own programs list, start and stop. */
export class CommandProvider implements NodeProvider {
  readonly #options: Options;
  readonly #directory: string;
  readonly #programs: Programs;
  readonly #ledger: Ledger;
  readonly #switchboard: Switchboard;
  #lastRead: Promise<unknown> = Promise.resolve();
  readonly #changing = new Set<string>();

  constructor(options: Options, { baseDirectory, stateDirectory }: PluginContext) {
    this.#options = options;
    this.#directory = baseDirectory;
    this.#programs = new Programs(options, baseDirectory);
    this.#ledger = new Ledger(stateDirectory);
    this.#switchboard = new Switchboard(options, this.#programs, this.#ledger);
  }

  async groups(): Promise<ProviderGroup[]> {
    const groups = (await this.#read()).map((pool) => pool.describe());
    for (const { warnings } of groups) if (this.#ledger.problem) warnings?.push(this.#ledger.problem);
    return groups;
  }

  grow(group: string, { from, to }: { from: number; to: number }): Promise<void> {
    return this.#change(group, async (pool) => {
      if (pool.target >= to) return;
      if (pool.target !== from)
        throw new EnvironmentError("busy", `the target of ${group} is now ${pool.target}, not ${from}`);
      if (to > pool.max)
        throw new EnvironmentError("rejected", `${group} cannot grow to ${to}: it has room for ${pool.max}`);
      await this.#switchboard.fill(pool, to);
    });
  }

  remove(group: string, instances: string[]): Promise<void> {
    return this.#change(group, (pool) => this.#switchboard.stop(pool, instances));
  }

  async cancelUnfilled(group: string): Promise<void> {
    this.#ledger.of(group).unfilled = 0;
    this.#ledger.save();
  }

  async diagnose(named: string[]): Promise<Finding[]> {
    const findings: Finding[] = [];
    for (const action of ["start", "stop"] as const) {
      const [program = ""] = this.#options[action];
      if (!canRun(program, this.#directory, this.#options.env.PATH ?? process.env.PATH ?? ""))
        findings.push({ level: "error", message: `${action}: ${program} is missing or not executable` });
    }
    try {
      const groups = await this.#list();
      for (const { name, machines } of groups)
        findings.push({ level: "ok", message: `${name}: machines listed: ${machines.length}` });
      for (const name of named.filter((wanted) => !groups.some((group) => group.name === wanted)))
        findings.push({ level: "error", message: `list shows no group ${name}` });
      if (groups.length === 0) findings.push({ level: "error", message: "list shows no groups" });
    } catch (error) {
      findings.push({ level: "error", message: errorText(error) });
    }
    return findings;
  }

  async close(): Promise<void> {
    this.#programs.close();
  }

  async #list(): Promise<ListedGroup[]> {
    return readListing(await this.#programs.run("list", "list", {}));
  }

  // One at a time, or a slow listing could be given out after a newer one had closed an order.
  #read(): Promise<Pool[]> {
    const read = this.#lastRead.then(async () => {
      const listedAt = Date.now();
      const pools = (await this.#list()).map((group) => new Pool(group, this.#ledger.of(group.name)));
      // A change counts on the orders that it has given until it is over.
      for (const pool of pools)
        if (!this.#changing.has(pool.name)) pool.settle(listedAt, this.#options.switchTime);
      this.#ledger.save();
      return pools;
    });
    this.#lastRead = read.catch(() => undefined);
    return read;
  }

  async #change(group: string, work: (pool: Pool) => Promise<void>): Promise<void> {
    const pool = (await this.#read()).find(({ name }) => name === group);
    if (!pool) throw new EnvironmentError("rejected", `list shows no group ${group}`);
    // The caller may have given up on a long change that is still going on.
    if (this.#changing.has(group)) throw new EnvironmentError("busy", `${group} is still being changed`);
    this.#changing.add(group);
    try {
      await work(pool);
    } finally {
      this.#changing.delete(group);
    }
  }
}

function canRun(program: string, directory: string, path: string): boolean {
  const folders = program.includes("/") ? ["."] : path.split(delimiter);
  return folders.some((folder) => {
    try {
      const file = resolve(directory, folder, program);
      accessSync(file, constants.X_OK);
      return statSync(file).isFile();
    } catch {
      return false;
    }
  });
}
