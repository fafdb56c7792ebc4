import type { Bmc } from "../../clients/bmc/bmc.ts";
import { sameUuid } from "../../clients/bmc/uuid.ts";
import { EnvironmentError, failureOf } from "../../contracts/environment-error.ts";
import type { Instance, PhysicalMachine, PowerOrder } from "../../contracts/provider.ts";
import { errorText } from "../../formats/thrown.ts";
import type { MachineOptions, Options } from "./options.ts";

/** While an order is under way, the pause between readings grows from the first to the second. */
const WATCH_MS = [1000, 10_000] as const;
const POWER_ON_MS = 120_000;
const ORDER_LASTS_MS = 40_000;
const UUID_MS = 600_000;
/** A BMC locks out a user whose password is wrong too often. */
const REFUSED_SLOWDOWN = 10;

/** One machine's BMC, which is asked one thing at a time, and what it last said. */
export class PowerSwitch {
  readonly options: MachineOptions;
  reading: Pick<PhysicalMachine, "power" | "readAt" | "trouble" | "uuid"> = {
    power: "unknown",
    readAt: 0,
    trouble: "its BMC has not answered yet",
  };
  readonly #bmc: Bmc;
  readonly #timing: Pick<Options, "pollInterval" | "timeout">;
  #isClosed = false;
  #queue: Promise<unknown> = Promise.resolve();
  #polling: Promise<void> | undefined;
  #dueAt = 0;
  #uuidDueAt = 0;
  #order: { goal: "on" | "off"; at: number } | undefined;

  constructor(options: MachineOptions, bmc: Bmc, timing: Pick<Options, "pollInterval" | "timeout">) {
    this.options = options;
    this.#bmc = bmc;
    this.#timing = timing;
  }

  /** One that does not answer may well be running. */
  get state(): Instance["state"] | "off" {
    if (this.#order) return this.#order.goal === "on" ? "starting" : "stopping";
    return this.reading.power === "off" ? "off" : "running";
  }

  /** Gives the reading that is under way, and begins one if it is due. It never fails. */
  poll(): Promise<void> | undefined {
    if (Date.now() >= this.#dueAt)
      this.#polling ??= this.#inTurn(() => this.#read()).finally(() => (this.#polling = undefined));
    return this.#polling;
  }

  /** `check` throws if the fresh reading forbids the order. */
  setPower(order: PowerOrder, check: () => void): Promise<void> {
    const askedAt = Date.now();
    return this.#inTurn(async () => {
      this.#uuidDueAt = 0;
      await this.#read();
      check();
      const { power, uuid } = this.reading;
      if (order.to !== "on" && !sameUuid(uuid, order.uuid))
        throw new EnvironmentError(
          "rejected",
          `its BMC has the UUID ${uuid ?? "of no machine"}, not ${order.uuid}`,
        );
      const goal = order.to === "on" ? "on" : "off";
      if (power === goal) return void (this.#order = undefined);
      if (goal === "off" && Date.now() - askedAt > ORDER_LASTS_MS)
        throw new EnvironmentError(
          "rejected",
          "its BMC took so long to answer that the machine may be in use again",
        );
      const before = this.#order;
      this.#order = { goal, at: Date.now() };
      this.#dueAt = 0;
      await this.#ask((signal) => this.#bmc.setPower(order.to, signal)).catch((error: unknown) => {
        // With no answer, it may have been carried out.
        if (failureOf(error).kind !== "unreachable") this.#order = before;
        throw error;
      });
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#bmc.close();
  }

  async #read(): Promise<void> {
    const readAt = Date.now();
    let pauseMs = this.#timing.pollInterval;
    try {
      const power = await this.#ask((signal) => this.#bmc.powerState(signal));
      let { uuid } = this.reading;
      if (readAt >= this.#uuidDueAt) {
        uuid = await this.#ask((signal) => this.#bmc.uuid(signal));
        this.#uuidDueAt = readAt + UUID_MS;
      }
      this.reading = { power, readAt, uuid };
    } catch (error) {
      // Whatever answers at this address next may be another machine.
      this.#uuidDueAt = 0;
      this.reading = { power: "unknown", readAt, trouble: `its BMC cannot be read: ${errorText(error)}` };
      if (failureOf(error).kind === "rejected") pauseMs *= REFUSED_SLOWDOWN;
    }
    const { goal, at = 0 } = this.#order ?? {};
    const patienceMs = goal === "on" ? POWER_ON_MS : 2 * this.options.rules.shutdownTime;
    if (this.reading.power === goal || readAt - at > patienceMs) this.#order = undefined;
    if (this.#order && !this.reading.trouble)
      pauseMs = Math.min(pauseMs, Math.max(WATCH_MS[0], (readAt - at) / 4), WATCH_MS[1]);
    this.#dueAt = Date.now() + pauseMs;
  }

  async #ask<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.#isClosed) throw new EnvironmentError("rejected", "the provider is closed");
    return await call(AbortSignal.timeout(this.#timing.timeout));
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => undefined);
    return done;
  }
}
