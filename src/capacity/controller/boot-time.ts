import type { Group } from "../planner/situation.ts";
import type { Entry } from "./census.ts";
import type { GroupMemory } from "./memory.ts";
import type { Observation } from "./observation.ts";
import type { Roster } from "./roster.ts";
import type { Turn } from "./turn.ts";

const BOOT_SPREAD = 1.1;
/** For the calls that come before a boot is seen to begin. */
const ORDER_MS = 10_000;
/** A booting machine draws about twice what an idle one does, and so does one that shuts down. */
const BOOTS_TO_REPAY = 2;

export function horizonsOf(
  { settings }: Pick<Observation, "settings">,
  { memory, listed = [] }: Roster,
): Pick<Group, "leadMs" | "keepMs"> {
  const bootMs = memory.bootMs ?? settings.bootTime;
  const leadMs = bootMs * BOOT_SPREAD + settings.scanInterval + ORDER_MS;
  const offMs = Math.max(bootMs * BOOTS_TO_REPAY, ...listed.map(({ machine }) => machine.rules.minOffTime));
  return { leadMs, keepMs: leadMs + offMs };
}

/** A slow boot counts at once, and quick ones win the time back by halves. */
export function noteBoot(memory: GroupMemory, tookMs: number): void {
  memory.bootMs = Math.max(tookMs, Math.round(((memory.bootMs ?? 0) + tookMs) / 2));
}

/** Of the physical machines that this step takes back into service. */
export function noteReturns(
  { actions, observation: { now, settings } }: Turn,
  entries: readonly Entry[],
): void {
  const back = new Set(
    actions.flatMap((action) =>
      action.type === "mark" && action.from === "booting" && !action.to ? action.node : [],
    ),
  );
  for (const { listed = [], memory } of entries)
    for (const { machine, record } of listed) {
      const tookMs = now - (record.starts.at(-1) ?? -Infinity);
      // One that took longer was stuck, and says nothing of the next.
      if (back.has(machine.name) && tookMs <= settings.maxNodeProvisionTime) noteBoot(memory, tookMs);
    }
}
