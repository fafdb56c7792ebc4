import type { GroupMemory } from "./memory.ts";
import type { Entry } from "./census.ts";
import type { Turn } from "./turn.ts";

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
