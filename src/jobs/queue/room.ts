import { errorText } from "../../formats/thrown.ts";
import type { EnvironmentSet } from "../environment-set.ts";
import type { Journal } from "../../contracts/journal.ts";
import type { Limits } from "./occupancy.ts";

export const DEFAULT_LIMITS = { group: 1, ownMachine: 16, elsewhere: 1000 };

export interface ConfiguredLimits {
  groups: Record<string, number>;
  environments: Record<string, number>;
}

/** How much may run where, and which environments this server cannot reach just now. */
export class Room implements Limits {
  readonly #groups: Map<string, number>;
  readonly #configured: Map<string, number>;
  readonly #environments: EnvironmentSet;
  readonly #journal: Journal;
  readonly #ownMachine = new Set<string>();
  readonly #outages = new Map<string, { cause: string; probing: boolean }>();

  static async open(limits: ConfiguredLimits, environments: EnvironmentSet, journal: Journal): Promise<Room> {
    const room = new Room(limits, environments, journal);
    for (const name of environments.names)
      if (await environments.usesOwnMachine(name)) room.#ownMachine.add(name);
    return room;
  }

  private constructor(limits: ConfiguredLimits, environments: EnvironmentSet, journal: Journal) {
    this.#groups = new Map(Object.entries(limits.groups));
    this.#configured = new Map(Object.entries(limits.environments));
    this.#environments = environments;
    this.#journal = journal;
  }

  ofGroup(name: string): number {
    return this.#groups.get(name) ?? DEFAULT_LIMITS.group;
  }

  ofEnvironment(name: string): number {
    return this.#configured.get(name) ?? DEFAULT_LIMITS[this.isOwnMachine(name) ? "ownMachine" : "elsewhere"];
  }

  isOwnMachine(environment: string): boolean {
    return this.#ownMachine.has(environment);
  }

  outageOf(environment: string): string | undefined {
    return this.#outages.get(environment)?.cause;
  }

  /** From now on runs pass it over without waiting for it, until a probe gets through. */
  reportOutage(environment: string, error: unknown): void {
    if (this.#outages.has(environment)) return;
    this.#outages.set(environment, { cause: errorText(error), probing: false });
    this.#journal.warn({ environment, cause: errorText(error) }, "an environment is unreachable");
  }

  /** Returns at once, since a probe may take long to fail. */
  probe(onRecovery: () => void): void {
    for (const [environment, outage] of this.#outages) {
      if (outage.probing) continue;
      outage.probing = true;
      this.#environments
        .runner(environment)
        .then((runner) => runner.list())
        .then(
          () => {
            this.#outages.delete(environment);
            this.#journal.info({ environment }, "an environment is reachable again");
            onRecovery();
          },
          (error: unknown) => Object.assign(outage, { cause: errorText(error), probing: false }),
        );
    }
  }
}
