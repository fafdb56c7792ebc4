import { isLingering } from "../../capacity/controller/drains.ts";
import { Guards } from "../../capacity/controller/power/guards.ts";
import { POWER_ON_MS } from "../../capacity/controller/power/listed.ts";
import { whyStuck } from "../../capacity/controller/power/switching.ts";
import { readCluster } from "../../capacity/driver/view.ts";
import { blockerOf } from "../../capacity/planner/down/blockers.ts";
import { Budgets } from "../../capacity/planner/down/budgets.ts";
import { isDown } from "../../capacity/snapshot/drain-mark.ts";
import { isResident, type Pod } from "../../capacity/snapshot/pod.ts";
import { formatDuration } from "../../formats/duration.ts";
import { sleep } from "../../time/waiting.ts";
import { say } from "../terminal.ts";
import { IN_FLIGHT_MS, type Operator } from "./operator.ts";

/** Past its time limit, before an autoscaler takes the drain for abandoned. */
const MARGIN_MS = 180_000;
/** Past the time for a shutdown, to cut the power, or to put the node back to work. */
const [FORCE_MS, LAST_STEP_MS] = [60_000, 5000];
const REASON = "by `ebbtide power off`";

/** Drains the node and shuts its machine down. Without `forMs`, it stays off until a person starts it. */
export async function switchOff(operator: Operator, timeoutMs: number, forMs?: number): Promise<string> {
  const { name: node, client, surroundings } = operator;
  const { machine, node: found, power } = await operator.look();
  const snapshot = await readCluster(client, ["nodes", "pods", "volumes", "budgets"], node);
  const guards = new Guards(snapshot, surroundings.ownHost);
  const refusal = power === "off" ? guards.whyUnproven(machine) : guards.whyNeverOff(machine);
  if (refusal) throw new Error(refusal);
  // It may be a busy node of another cluster.
  if (!found) throw new Error("this cluster has no such Node, so it cannot be drained");

  const since = Date.now();
  const from = found.drain?.phase;
  const hold = {
    power: "off",
    until: forMs === undefined ? undefined : since + forMs,
    reason: REASON,
  } as const;
  const edit = { node, record: { hold }, reason: REASON };
  const mark = { since, empty: false, boot: found.boot };
  if (from === "manual" && since < (found.drain?.until ?? 0))
    throw new Error("another `ebbtide power off` is draining it");
  // It reads as off for a moment yet, and would then start under a person's hands.
  if (from === "starting" && power !== "on" && since - (found.drain?.since ?? 0) < POWER_ON_MS)
    throw new Error("it is being started; try again when it is on");
  const isStopping =
    from === "removing" ||
    (from === "removed" && since - (found.drain?.since ?? 0) < machine.rules.shutdownTime);
  if ((from === "off" && power === "off") || isStopping) await operator.insist({ type: "record", ...edit });
  else if (power === "off")
    await operator.insist({ type: "mark", ...edit, from, to: { ...mark, phase: "off" } });
  else {
    const budgets = new Budgets(snapshot.budgets.values());
    const whyStay = (pod: Pod): string | undefined =>
      blockerOf(pod, budgets, { settings: surroundings.settings, now: Date.now() });
    // A job ends by itself, and is waited for.
    const [blocker] = guestsAmong(snapshot.pods.values()).flatMap(
      (pod) => (!pod.traits.finite && whyStay(pod)) || [],
    );
    if (blocker) throw new Error(`${blocker}; move it first`);
    const to = { ...mark, phase: "manual", until: since + timeoutMs + MARGIN_MS } as const;
    await operator.insist({ type: "mark", ...edit, from, to });
    try {
      mark.boot = await drain(operator, timeoutMs, whyStay);
      const failure = await operator.attempt({
        type: "power",
        node,
        from: "manual",
        to: "soft",
        reason: REASON,
      });
      // With no answer it may be shutting down, so it stays closed.
      if (failure && failure.kind !== "unreachable") throw new Error(failure.message);
    } catch (error) {
      const failure = await operator.attempt({
        type: "mark",
        node,
        from: "manual",
        to: isDown(found.drain) ? found.drain : undefined,
        reason: REASON,
      });
      if (failure && failure.kind !== "stale") say(`${node}: it is still cordoned: ${failure.message}`);
      throw error;
    }
    const told = { ...mark, phase: "removed", since: Date.now() } as const;
    await operator.insist({ type: "mark", node, from: "manual", to: told, reason: REASON });
  }
  return await awaitOff(operator);
}

function guestsAmong(pods: Iterable<Pod>): Pod[] {
  return [...pods].filter((pod) => !isResident(pod) && !pod.terminating);
}

/** Gives the boot that the node is in when it is empty. */
async function drain(
  operator: Operator,
  timeoutMs: number,
  whyStay: (pod: Pod) => string | undefined,
): Promise<string> {
  const { name: node, client, surroundings } = operator;
  const { settings, signal } = surroundings;
  const deadline = Date.now() + timeoutMs;
  say(`${node}: draining`);
  // The scheduler may have chosen this node just before the taint.
  await sleep(Math.min(settings.nodeDeleteDelayAfterTaint, timeoutMs), signal);
  for (let said = ""; ; await operator.pause()) {
    const { node: now } = await operator.look();
    if (
      now?.drain?.phase !== "manual" ||
      (now.drain.cordoned && !now.cordoned) ||
      now.power?.hold?.power === "on"
    )
      throw new Error("someone has put it back to work");
    const pods = [...(await readCluster(client, ["pods"], node)).pods.values()];
    const waits = guestsAmong(pods).map(async (pod) => {
      const graceSeconds = Math.min(pod.traits.graceMs / 1000, settings.maxGracefulTerminationSec);
      const eviction = {
        type: "evict",
        node,
        pod: pod.key,
        uid: pod.uid,
        graceSeconds,
        reason: REASON,
      } as const;
      const blocker = whyStay(pod);
      const failure = blocker ? undefined : await operator.attempt(eviction);
      return (
        blocker ?? (failure ? `${pod.key} cannot be evicted: ${failure.message}` : `${pod.key} is ending`)
      );
    });
    const ending = pods.flatMap((pod) => (isLingering(pod, Date.now()) ? `${pod.key} is ending` : []));
    const [wait] = [...(await Promise.all(waits)), ...ending];
    if (wait === undefined) return now.boot;
    if (Date.now() >= deadline)
      throw new Error(`it was not drained within ${formatDuration(timeoutMs)}: ${wait}`);
    if (wait !== said) say(`${node}: ${(said = wait)}`);
  }
}

async function awaitOff(operator: Operator): Promise<string> {
  const { settings } = operator.surroundings;
  const began = Date.now();
  for (let isFirst = true; ; isFirst = false) {
    const listed = await operator.look();
    const { node, machine } = listed;
    const { shutdownTime, forceOff } = machine.rules;
    if (node ? node.drain?.phase === "off" : machine.power === "off") return "it is off";
    if (node && !node.drain)
      throw new Error(`it is back in service: ${node.power?.hold?.reason ?? "it was started again"}`);
    if (isFirst) say(`${operator.name}: shutting down`);
    if (Date.now() - began > shutdownTime + (forceOff ? FORCE_MS : LAST_STEP_MS))
      throw new Error(
        machine.trouble ?? whyStuck(listed, { now: Date.now(), settings }) ?? "it has not shut down",
      );
    await operator.carryOn(listed, Date.now() - (node?.drain?.since ?? 0) >= IN_FLIGHT_MS);
  }
}
