// Begins the starts that the plan wants, one at a time in each rack, and moves every physical machine on.
import type { Plan, ScaleUp } from "../../planner/plan.ts";
import { changeRecord } from "../../snapshot/power-record.ts";
import type { Entry } from "../census.ts";
import { callOff } from "../drains.ts";
import type { SwitchMemory } from "../memory.ts";
import type { Action, Note } from "../observation.ts";
import type { Turn } from "../turn.ts";
import { type Listed, POWER_ON_MS } from "./listed.ts";
import { isOrderDue, type Move, nextMove, whyStuck } from "./switching.ts";

/** Says whether a start waits for its turn. */
export function switchMachines(
  turn: Turn,
  plan: Plan,
  entries: readonly Entry[],
  replaced: ReadonlySet<string>,
): boolean {
  const { observation, memory } = turn;
  const all = new Map(
    entries.flatMap((entry) =>
      (entry.listed ?? []).map((listed) => [listed.machine.name, { listed, entry }]),
    ),
  );
  for (const known of [memory.switches, memory.records])
    for (const name of known.keys()) if (!all.has(name)) known.delete(name);
  for (const [name, { listed, entry }] of all) {
    const told = memory.switches.get(name);
    if (told && told.phase !== listed.node?.drain?.phase) memory.switches.delete(name);
    if (!listed.node) watchNodeless(turn, listed);
    const move = nextMove(listed, told, observation, memory.drains.has(name));
    if (move && turn.act(move) && observation.acts) takeNote(turn, entry, move);
  }

  const lastStarts = new Map<string | undefined, number>();
  const isStart = (action: Action): boolean =>
    action.type === "power" ? action.to === "on" : action.type === "mark" && action.to?.phase === "starting";
  const busy = [...observation.underway, ...turn.actions].filter(isStart);
  for (const [name, { listed }] of all) {
    const rack = listed.machine.rack?.name;
    const isBusy = busy.some((action) => "node" in action && action.node === name);
    const at = isBusy ? observation.now : lastStartOf(listed, memory.switches.get(name));
    lastStarts.set(rack, Math.max(at, lastStarts.get(rack) ?? -Infinity));
  }
  const due = plan.scaleUp.filter(({ replaces }) => !replaces || replaced.has(replaces));
  const wanted = due.flatMap(({ nodes, reason }) =>
    nodes.flatMap((node) => {
      const found = all.get(node.machine ?? "");
      const sleeper = found?.entry.group.sleepers?.find(({ name }) => name === node.machine);
      return found && sleeper ? { ...found, node, reason, efficiency: sleeper.efficiency } : [];
    }),
  );
  let isWaiting = false;
  for (const { listed, entry, node, reason } of wanted.sort((a, b) => b.efficiency - a.efficiency)) {
    const { rack, rules } = listed.machine;
    if (observation.now - (lastStarts.get(rack?.name) ?? -Infinity) < rules.startInterval) isWaiting = true;
    else if (start(turn, listed, entry, node, reason)) lastStarts.set(rack?.name, observation.now);
  }
  return isWaiting;
}

/** A slow BMC switches later than the start was recorded. */
function lastStartOf({ node, record }: Listed, told: SwitchMemory | undefined): number {
  const seenAt = node?.drain?.phase === "booting" ? node.drain.since : undefined;
  const toldAt = !node || told?.phase === "starting" ? told?.toldAt : undefined;
  return Math.max(record.starts.at(-1) ?? -Infinity, seenAt ?? toldAt ?? -Infinity);
}

function start(
  turn: Turn,
  { machine: { name }, node }: Listed,
  entry: Entry,
  { pods }: ScaleUp["nodes"][number],
  reason: string,
): boolean {
  const { observation, memory, notes } = turn;
  const { now, acts } = observation;
  const record = { startedAt: now };
  const to = { phase: "starting", since: now, empty: true, boot: node?.drain?.boot } as const;
  const isTaken = turn.act(
    node
      ? { type: "mark", node: name, from: "off", to, record, reason }
      : { type: "power", node: name, from: undefined, to: "on", reason },
  );
  if (!isTaken || !acts) return isTaken;
  memory.switches.delete(name);
  if (!node) memory.records.set(name, { ...changeRecord(memory.records.get(name), record), hold: undefined });
  entry.memory.grownAt = memory.progressAt = now;
  const message = `${name} of ${entry.name} is switched on`;
  notes.push({
    event: "ScaledUpGroup",
    message: `${message}, ${reason}`,
    tally: { metric: "scaledUp", by: 1 },
  });
  for (const pod of pods) {
    memory.promises.set(pod, entry.name);
    notes.push({ event: "TriggeredScaleUp", pod, message: `${message} for it` });
  }
  return true;
}

function takeNote(turn: Turn, entry: Entry, move: Move): void {
  if (move.type !== "mark") return;
  const { node, from, to, reason, failure } = move;
  const { now } = turn.observation;
  if (failure && to) turn.notes.push(failedStart(node, reason));
  else if (failure) callOff(turn, node, entry, reason);
  else if (!to && from !== "manual") entry.memory.joinedAt = now;
  else if (to?.phase === "removed") {
    entry.memory.shrunkAt = now;
    const tally = { metric: "scaledDown", by: 1, reason: to.empty ? "empty" : "underutilized" } as const;
    turn.notes.push({ event: to.empty ? "ScaleDownEmpty" : "ScaleDown", node, message: reason, tally });
  }
}

/** One that was started from here and brought no Node is left alone for a while, and stopped if it is surely that one. */
function watchNodeless(turn: Turn, listed: Listed): void {
  const { observation, memory, notes } = turn;
  const { now, settings, acts } = observation;
  const { machine, record, power } = listed;
  const startedAt = record.starts.at(-1);
  const age = now - (startedAt ?? -Infinity);
  // After that it is not known to be on from that start.
  if (!acts || record.hold || age > 2 * settings.maxNodeProvisionTime + POWER_ON_MS) return;
  const told = memory.switches.get(machine.name) ?? { phase: undefined };
  const { refusal } = told;
  const isStillOff = power === "off" && age >= POWER_ON_MS;
  const reason =
    whyStuck(listed, observation) ??
    refusal ??
    (isStillOff ? "it is off again, and brought no Node" : undefined);
  const order = { type: "power", node: machine.name, from: undefined } as const;
  if (reason === undefined) {
    if (power === "off" && told.toldAt === undefined && isOrderDue(told, now))
      turn.act({ ...order, to: "on", reason: "it is needed" });
    return;
  }
  const until = now + Math.max(settings.nodeGroupBackoffResetTimeout, machine.rules.minOffTime);
  memory.records.set(machine.name, changeRecord(record, { hold: { power: "off", until, reason } }));
  memory.switches.delete(machine.name);
  notes.push(failedStart(undefined, `${machine.name}: ${reason}`));
  // One that refused is not on by that start.
  if (power === "on" && machine.isConfirmed && refusal === undefined)
    turn.act({ ...order, to: "soft", reason });
}

function failedStart(node: string | undefined, message: string): Note {
  return {
    event: "FailedToScaleUpGroup",
    node,
    message,
    tally: { metric: "failedScaleUps", by: 1, reason: "power" },
  };
}
