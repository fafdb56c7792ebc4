import type { Finding } from "../../contracts/env-runner.ts";
import type { NodeProvider, PhysicalMachine, PowerOrder, ProviderGroup } from "../../contracts/provider.ts";
import { groupBy } from "../../formats/maps.ts";
import { errorText } from "../../formats/thrown.ts";
import type { GroupSpec } from "../group-schema.ts";

/** All the providers of one cluster, and what they last said. */
export class Fleet {
  /** `undefined` until the first read, and where there is no provider. */
  groups: ProviderGroup[] | undefined;
  readonly #providers: ReadonlyMap<string, NodeProvider>;
  readonly #specs: readonly GroupSpec[];
  readonly #queues = new Map<string, Promise<unknown>>();
  #owners = new Map<string, NodeProvider>();
  #failure: string | undefined;
  #reading: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(providers: ReadonlyMap<string, NodeProvider>, specs: readonly GroupSpec[]) {
    this.#providers = providers;
    this.#specs = specs;
    if (providers.size > 0) this.#failure = "the providers have not answered yet";
  }

  /** Why nothing may be decided from `groups` now. */
  get trouble(): string | undefined {
    return this.#failure;
  }

  /** Resolves after a read that began after this call. */
  refresh(): Promise<void> {
    return (this.#next ??= this.#reading =
      this.#reading.then(() => {
        this.#next = undefined;
        return this.#read();
      }));
  }

  /** Makes one call at a time for each group, and reads the groups again before it answers. */
  async change(group: string, call: (provider: NodeProvider) => Promise<void>): Promise<void> {
    const provider = this.#owners.get(group);
    if (!provider) throw new Error(`no provider knows the group ${group}`);
    const done = (this.#queues.get(group) ?? Promise.resolve()).then(() => call(provider));
    this.#queues.set(
      group,
      done.catch(() => undefined),
    );
    await done.finally(() => this.refresh());
  }

  get machines(): PhysicalMachine[] {
    return this.groups?.flatMap(({ machines }) => machines ?? []) ?? [];
  }

  /** It waits for no other machine's call, and reads the groups again before it answers. */
  async setPower(machine: string, order: PowerOrder): Promise<void> {
    const group = this.groups?.find(({ machines }) => machines?.some(({ name }) => name === machine));
    const provider = group && this.#owners.get(group.name);
    if (!provider?.setPower) throw new Error(`no provider can switch ${machine}`);
    await provider.setPower(machine, order).finally(() => this.refresh());
  }

  async diagnose(): Promise<Finding[]> {
    const findings = [...this.#providers].map(async ([name, provider]) =>
      (await provider.diagnose(this.#namedFor(name))).map((finding) => ({
        ...finding,
        message: `${name}: ${finding.message}`,
      })),
    );
    return (await Promise.all(findings)).flat();
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#providers.values()].map(async (provider) => await provider.close?.()));
  }

  #namedFor(provider: string): string[] {
    return this.#specs.filter((spec) => (spec.provider ?? provider) === provider).map(({ name }) => name);
  }

  async #read(): Promise<void> {
    if (this.#providers.size === 0) return;
    try {
      const owners = new Map<string, NodeProvider>();
      const answers = [...this.#providers].map(async ([name, provider]) => {
        const groups = await provider.groups(this.#namedFor(name)).catch((error: unknown) => {
          throw new Error(`the provider ${name} cannot list its groups: ${errorText(error)}`);
        });
        for (const group of groups) {
          if (owners.has(group.name)) throw new Error(`two providers have a group named ${group.name}`);
          owners.set(group.name, provider);
        }
        return groups;
      });
      const groups = (await Promise.all(answers)).flat();
      const names = groups.flatMap(({ machines = [] }) => machines.map(({ name }) => name));
      const twice = [...groupBy(names, (name) => name)].find(([, { length }]) => length > 1);
      if (twice) throw new Error(`two providers have a machine named ${twice[0]}`);
      this.groups = groups;
      this.#owners = owners;
      this.#failure = undefined;
    } catch (error) {
      this.#failure = errorText(error);
    }
  }
}
