import { EnvironmentError, failureOf } from "../../contracts/environment-error.ts";
import { errorText } from "../../formats/thrown.ts";
import type { Ledger } from "./ledger.ts";
import type { ListedMachine } from "./listing.ts";
import type { Options } from "./options.ts";
import type { Pool } from "./pool.ts";
import type { Programs } from "./programs.ts";

/** Switches machines on and off. Each order is written down before its program runs. */
export class Switchboard {
  readonly #options: Options;
  readonly #programs: Programs;
  readonly #ledger: Ledger;

  constructor(options: Options, programs: Programs, ledger: Ledger) {
    this.#options = options;
    this.#programs = programs;
    this.#ledger = ledger;
  }

  /** Starts machines until `to` are on. Another takes the place of one that fails. */
  async fill(pool: Pool, to: number): Promise<void> {
    const before = pool.active().length;
    const missing = (): number => to - pool.active().length;
    const spare = pool.spare(missing());
    if (spare.length < missing())
      throw new EnvironmentError(
        "busy",
        `machines of ${pool.name} must finish stopping before they can start`,
      );

    const errors: unknown[] = [];
    // One dead switch may serve every machine, and the caller should not wait for each to fail in turn.
    let giveUpAt = Infinity;
    while (missing() > 0 && spare.length > 0 && Date.now() < giveUpAt) {
      const batch = spare.splice(0, Math.min(missing(), this.#options.parallel));
      errors.push(...(await this.#switch(pool, "start", batch)));
      if (errors.some((error) => failureOf(error).kind !== "rejected")) break;
      if (errors.length > 0) giveUpAt = Math.min(giveUpAt, Date.now() + this.#options.timeout);
    }
    const open = errors.find((error) => failureOf(error).kind !== "rejected");
    // Where some did start, the call has taken effect. The group's `failure` tells of the rest.
    const hasWorked = !open && pool.active().length > before;
    pool.notes.unfilled = hasWorked ? missing() : Math.min(pool.notes.unfilled, missing());
    this.#ledger.save();
    if (!hasWorked) throw open ?? errors[0];
  }

  async stop(pool: Pool, ids: string[]): Promise<void> {
    const machines = pool.active().filter(({ id }) => ids.includes(id));
    const errors: unknown[] = [];
    while (machines.length > 0)
      errors.push(...(await this.#switch(pool, "stop", machines.splice(0, this.#options.parallel))));
    if (errors.length > 0) throw errors[0];
  }

  /** Gives the failures. */
  async #switch(pool: Pool, action: "start" | "stop", machines: ListedMachine[]): Promise<unknown[]> {
    const orders = machines.map((machine) => {
      const notes = pool.notesOn(machine.id);
      const earlier = notes.order;
      notes.order = { action, at: Date.now() };
      if (action === "start") notes.triedAt = Date.now();
      return { machine, earlier };
    });
    this.#ledger.save();

    const errors: unknown[] = [];
    const runs = orders.map(async ({ machine: { id, nodeName = id, providerId = "" }, earlier }) => {
      try {
        await this.#programs.run(action, `${action} of ${id}`, {
          EBBTIDE_GROUP: pool.name,
          EBBTIDE_MACHINE: id,
          EBBTIDE_NODE_NAME: nodeName,
          EBBTIDE_PROVIDER_ID: providerId,
        });
      } catch (error) {
        errors.push(error);
        const { kind } = failureOf(error);
        // A start that was cut off may have worked, so its order stands. A stop is simply run again.
        if (action === "stop" || kind !== "unreachable") pool.notesOn(id).order = earlier;
        if (action === "start" && kind === "rejected") pool.startFailed(id, "StartFailed", errorText(error));
      }
    });
    await Promise.all(runs);
    this.#ledger.save();
    return errors;
  }
}
