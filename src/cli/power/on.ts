import { peakWattsOf } from "../../capacity/controller/power/draw.ts";
import type { Listed } from "../../capacity/controller/power/listed.ts";
import { isDown } from "../../capacity/snapshot/drain-mark.ts";
import type { Hold } from "../../capacity/snapshot/power-record.ts";
import { whyOverCap } from "../../capacity/planner/up/waking.ts";
import { formatDuration } from "../../formats/duration.ts";
import { errorText } from "../../formats/thrown.ts";
import { sleepUntil } from "../../time/waiting.ts";
import { say } from "../terminal.ts";
import { IN_FLIGHT_MS, machineIn, type Operator, type Surroundings } from "./operator.ts";

const REASON = "by `ebbtide power on`";

/** Switches machines on, one at a time in each rack and within its cap. It needs no cluster. */
export class Starter {
  readonly #surroundings: Surroundings;
  readonly #turns = new Map<string | undefined, Promise<unknown>>();
  readonly #lastStarts = new Map<string | undefined, number>();
  readonly #started = new Set<string>();

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  /** `prepare` runs just before the order. */
  async start(name: string, prepare?: () => Promise<void>): Promise<string> {
    const { fleet, signal } = this.#surroundings;
    const machine = machineIn(fleet, name);
    const { trouble, power, rack, rules } = machine;
    if (trouble) throw new Error(trouble);
    if (power === "on") return "it is on already";
    const turn = (this.#turns.get(rack?.name) ?? Promise.resolve()).then(async () => {
      const drawing = fleet.machines.filter(
        (other) =>
          other.rack?.name === rack?.name &&
          (other.name === name || other.power !== "off" || this.#started.has(other.name)),
      );
      const refusal =
        rack &&
        whyOverCap(
          rack,
          drawing.reduce((sum, other) => sum + peakWattsOf(other), 0),
        );
      if (refusal) throw new Error(refusal);
      await sleepUntil((this.#lastStarts.get(rack?.name) ?? 0) + rules.startInterval, signal);
      signal.throwIfAborted();
      await prepare?.();
      // Even an order that fails may have started it.
      this.#started.add(name);
      await fleet.setPower(name, { to: "on" }).finally(() => this.#lastStarts.set(rack?.name, Date.now()));
      say(`${name}: switched on`);
    });
    this.#turns.set(
      rack?.name,
      turn.catch(() => undefined),
    );
    await turn;
    return "it has been switched on";
  }
}

/** Starts the machine, keeps the autoscaler from stopping it, and waits for its node to be back in service. */
export async function switchOn(
  operator: Operator,
  starter: Starter,
  timeoutMs: number,
  forMs: number,
): Promise<string> {
  const { name: node } = operator;
  const hold = { power: "on", until: Date.now() + forMs, reason: REASON } as const;
  const kept = `it is kept on for ${formatDuration(forMs)}`;
  let deadline = Date.now() + timeoutMs;
  let heldAt = Infinity;
  let before: Listed | undefined;
  for (;;) {
    let listed: Listed;
    try {
      listed = await operator.look();
      if (listed.node && heldAt === Infinity) {
        await operator.insist({ type: "record", node, record: { hold }, reason: REASON });
        heldAt = Date.now();
      }
    } catch (error) {
      if (before) throw error;
      return `${await starter.start(node)}, but nothing keeps it on: ${errorText(error)}`;
    }
    const { machine, node: found, lack } = listed;
    const mark = found?.drain;
    const isAsleep = mark ? mark.phase === "off" && machine.power !== "on" : machine.power !== "on";
    if (isAsleep && !before) {
      before = listed;
      await starter.start(node, () => announceStart(operator, listed, hold));
      deadline = Date.now() + timeoutMs;
      continue;
    }
    if (isAsleep && found?.power?.hold?.power === "off") throw new Error(found.power.hold.reason);
    // A Node looks Ready for a while after its machine has gone.
    const isStale =
      before?.node?.ready &&
      before.node.boot === found?.boot &&
      before.node.readyChangedAt === found.readyChangedAt;
    if (found && !mark && lack === undefined && !isStale)
      return found.cordoned ? `it is ready, and ${kept}; someone's cordon stays` : `it is ready, and ${kept}`;
    if (Date.now() >= deadline)
      throw new Error(`it is not back in service after ${formatDuration(timeoutMs)}; ${kept}`);
    // `power off` sees the hold and undoes its own drain, unless its order is on its way.
    const isOthers =
      mark?.phase === "manual" && Date.now() < Math.min(mark.until ?? 0, heldAt + IN_FLIGHT_MS);
    if (!mark || isOthers) await operator.pause();
    else if (isDown(mark) || mark.phase === "removing") await operator.carryOn(listed, false);
    else if (await operator.attempt({ type: "mark", node, from: mark.phase, to: undefined, reason: REASON }))
      await operator.pause();
  }
}

/** So that the autoscaler counts it as starting. A failure here must not keep the machine off. */
async function announceStart(operator: Operator, { node }: Listed, hold: Hold): Promise<void> {
  if (!node) return;
  const since = Date.now();
  const edit = { node: node.name, record: { startedAt: since, hold }, reason: REASON };
  const to = { phase: "starting", since, empty: true, boot: node.drain?.boot } as const;
  await operator.attempt(
    node.drain ? { type: "mark", ...edit, from: "off", to } : { type: "record", ...edit },
  );
}
