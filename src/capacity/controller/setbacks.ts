// Notices groups that do not deliver, takes back what was asked of them, and backs off.
import { formatDuration } from "../../formats/duration.ts";
import { unfilledIn } from "./census.ts";
import type { GroupMemory } from "./memory.ts";
import type { Note } from "./observation.ts";
import type { Machine, Roster } from "./roster.ts";
import type { Turn } from "./turn.ts";

// The provider's clock is not ours.
const CLOCK_SLACK_MS = 60_000;

export function backOff(
  { observation: { now, settings }, memory: { promises }, notes }: Turn,
  [name, memory]: [string, GroupMemory],
  failure: { code: string; message: string },
): void {
  const { backoff: last } = memory;
  // The nodes of one order fail one after another, and that is one failure.
  if (last && now < last.at + last.forMs) return;
  const isRepeat = last !== undefined && now - last.at < settings.nodeGroupBackoffResetTimeout;
  const forMs = Math.min(
    isRepeat ? last.forMs * 2 : settings.initialNodeGroupBackoffDuration,
    settings.maxNodeGroupBackoffDuration,
  );
  memory.backoff = { at: now, forMs, code: failure.code, message: failure.message };
  for (const [pod, group] of promises) if (group === name) promises.delete(pod);
  const isTimeout = failure.code === "timeout";
  const event: Note["event"] = isTimeout ? "ScaleUpTimedOut" : "FailedToScaleUpGroup";
  notes.push({
    event,
    message: `${name} is left alone for ${formatDuration(forMs)}: ${failure.message}`,
    tally: { metric: "failedScaleUps", by: 1, reason: isTimeout ? "timeout" : failure.code },
  });
}

export function handleSetbacks(turn: Turn, roster: Roster, strays: readonly Machine[]): void {
  if (!roster.provided || roster.listed) return;
  checkUnfilled(turn, roster);
  checkOverdue(turn, roster, strays);
}

function checkUnfilled(turn: Turn, roster: Roster): void {
  const { now, settings, underway } = turn.observation;
  const { name, memory, provided } = roster;
  // The outcome of a grow begins the count afresh, and would wipe out a failure that was noticed before it.
  if (underway.some((action) => action.type === "grow" && action.group === name)) return;
  const unfilled = unfilledIn(roster);
  if (unfilled === 0) {
    memory.unfilledSince = memory.givenUp = undefined;
    return;
  }
  memory.unfilledSince ??= now;
  const { failure } = provided ?? {};
  if (failure && failure.at > Math.max(memory.failureSeenAt ?? 0, memory.unfilledSince - CLOCK_SLACK_MS)) {
    memory.failureSeenAt = failure.at;
    memory.givenUp = true;
    backOff(turn, [name, memory], failure);
  } else if (!memory.givenUp && now - memory.unfilledSince >= settings.maxNodeProvisionTime) {
    memory.givenUp = true;
    const message = `${unfilled} of its instances did not appear within ${formatDuration(settings.maxNodeProvisionTime)}`;
    backOff(turn, [name, memory], { code: "timeout", message });
  }
  if (memory.givenUp && (provided?.target ?? 0) > Math.max(provided?.min ?? 0, roster.spec?.min ?? 0))
    turn.act({
      type: "cancel",
      group: name,
      reason: memory.backoff?.message ?? "its instances did not appear",
    });
}

function checkOverdue(turn: Turn, roster: Roster, strays: readonly Machine[]): void {
  const { now, settings } = turn.observation;
  const { name, memory, machines, unregistered, provided, spec } = roster;
  const within = `within ${formatDuration(settings.maxNodeProvisionTime)}`;
  for (const { history } of [...unregistered, ...machines]) {
    if (
      !history ||
      history.hasJoined ||
      history.isOverdue ||
      now - history.seenAt < settings.maxNodeProvisionTime
    )
      continue;
    history.isOverdue = true;
    if (history.isNew)
      backOff(turn, [name, memory], {
        code: "timeout",
        message: `an instance did not become a ready node ${within}`,
      });
  }
  // A node that nothing ties to an instance may well be one of these, and busy.
  if (
    strays.some(
      ({ node }) =>
        node.ready && !node.providerId && !unregistered.every(({ instance }) => instance.nodeName),
    )
  )
    return;
  const spare = (provided?.target ?? 0) - Math.max(provided?.min ?? 0, spec?.min ?? 0);
  const instances = unregistered
    .flatMap(({ instance, history }) => (history.isOverdue ? [instance.id] : []))
    .slice(0, Math.max(0, spare));
  if (instances.length > 0)
    turn.act({ type: "remove", group: name, instances, reason: `they did not register ${within}` });
}
