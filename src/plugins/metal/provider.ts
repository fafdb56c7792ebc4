import { sameUuid } from "../../clients/bmc/uuid.ts";
import { UuidIndex } from "../../clients/bmc/uuid-index.ts";
import type { Finding } from "../../contracts/env-runner.ts";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import type { NodeProvider, PhysicalMachine, PowerOrder, ProviderGroup } from "../../contracts/provider.ts";
import { sleep } from "../../time/waiting.ts";
import type { PowerSwitch } from "./power-switch.ts";

/** How long a listing waits for BMCs that it has never heard from, and for the others. Late answers show in the next. */
const FIRST_WAIT_MS = 10_000;
const WAIT_MS = 300;
const NO_TEMPLATE = {
  resources: {},
  labels: {},
  taints: [],
  remedy: "each machine has its own, or its Node",
};

/** Listed machines, switched through their BMCs. It keeps no state: the BMCs and the Nodes hold all of it. */
export class MetalProvider implements NodeProvider {
  readonly #switches: readonly PowerSwitch[];
  #hasListed = false;

  constructor(switches: readonly PowerSwitch[]) {
    this.#switches = switches;
  }

  async groups(): Promise<ProviderGroup[]> {
    await this.#poll();
    const troubles = this.#troubles();
    return [...new Set(this.#switches.map(({ options }) => options.group))].map((name) => {
      const members = this.#membersOf(name);
      return {
        name,
        min: 0,
        max: members.length,
        target: members.filter(isActive).length,
        instances: members.flatMap(({ state, options: { name: id } }) =>
          state === "off" ? [] : { id, state, nodeName: id },
        ),
        template: NO_TEMPLATE,
        keepsNodes: true,
        machines: members.map((member): PhysicalMachine => {
          const { group: _group, bmc: _bmc, uuid, ...described } = member.options;
          const isConfirmed = sameUuid(uuid, member.reading.uuid);
          return { ...described, ...member.reading, trouble: troubles.get(member), isConfirmed };
        }),
      };
    });
  }

  async setPower(machine: string, order: PowerOrder): Promise<void> {
    const found = this.#switches.find(({ options }) => options.name === machine);
    if (!found) throw new EnvironmentError("rejected", `no machine is named ${machine}`);
    await found.setPower(order, () => {
      const trouble = this.#troubles().get(found);
      if (trouble) throw new EnvironmentError("rejected", trouble);
    });
  }

  /** In the order of the list. */
  async grow(group: string, { from, to }: { from: number; to: number }): Promise<void> {
    await this.#poll();
    const members = this.#membersOf(group);
    const target = members.filter(isActive).length;
    if (to > members.length)
      throw new EnvironmentError(
        "rejected",
        `${group} cannot grow to ${to}: it has ${members.length} machines`,
      );
    if (target >= to) return;
    const spare = members.filter(({ state }) => state === "off").slice(0, to - target);
    if (target !== from || target + spare.length < to)
      throw new EnvironmentError("busy", `${group} has ${target} machines on, and ${spare.length} to start`);
    for (const { options } of spare) await this.setPower(options.name, { to: "on" });
  }

  /** With no Node to go by, only a confirmed UUID says that it is the right machine. */
  async remove(group: string, instances: string[]): Promise<void> {
    await this.#poll();
    for (const { options } of this.#membersOf(group).filter(isActive)) {
      const { name, uuid } = options;
      if (!instances.includes(name)) continue;
      if (uuid === undefined) throw new EnvironmentError("rejected", `${name} has no confirmed \`uuid\``);
      await this.setPower(name, { to: "soft", uuid });
    }
  }

  /** All capacity is a machine, so none is ever unfilled. */
  async cancelUnfilled(): Promise<void> {}

  async diagnose(named: string[]): Promise<Finding[]> {
    await Promise.all(this.#switches.flatMap((one) => one.poll() ?? []));
    const troubles = this.#troubles();
    const ofMachines = this.#switches.map((one): Finding => {
      const { power, uuid = "none" } = one.reading;
      const message = `${one.options.name}: ${troubles.get(one) ?? `its power is ${power}; UUID: ${uuid}`}`;
      return { level: troubles.has(one) ? "error" : "ok", message };
    });
    const unknown = named.filter((name) => this.#membersOf(name).length === 0);
    return [
      ...ofMachines,
      ...unknown.map((name): Finding => ({ level: "error", message: `no machine is in the group ${name}` })),
    ];
  }

  async close(): Promise<void> {
    await Promise.all(this.#switches.map((one) => one.close()));
  }

  #membersOf(group: string): PowerSwitch[] {
    return this.#switches.filter(({ options }) => options.group === group);
  }

  async #poll(): Promise<void> {
    const awaited = this.#switches.flatMap((one) => {
      const poll = one.poll();
      return poll && !(this.#hasListed && one.reading.trouble) ? poll : [];
    });
    const over = new AbortController();
    await Promise.race([Promise.all(awaited), sleep(this.#hasListed ? WAIT_MS : FIRST_WAIT_MS, over.signal)]);
    over.abort();
    this.#hasListed = true;
  }

  #troubles(): Map<PowerSwitch, string> {
    const troubles = new Map<PowerSwitch, string>();
    const seen = new UuidIndex(this.#switches, ({ reading }) => reading.uuid);
    for (const one of this.#switches) {
      const { uuid, trouble } = one.reading;
      const twin = seen.find(uuid).find((other) => other !== one);
      if (twin)
        troubles.set(one, `its BMC has the same UUID as that of ${twin.options.name}; check both addresses`);
      else if (trouble) troubles.set(one, trouble);
      else if (one.options.uuid && !sameUuid(one.options.uuid, uuid))
        troubles.set(
          one,
          `its BMC tells ${uuid ? `the UUID ${uuid}` : "no UUID"}, not the confirmed ${one.options.uuid}; check the BMC's address`,
        );
    }
    return troubles;
  }
}

function isActive({ state }: PowerSwitch): boolean {
  return state === "starting" || state === "running";
}
