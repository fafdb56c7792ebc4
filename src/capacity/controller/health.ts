import type { Settings } from "../settings.ts";
import type { Machine } from "./roster.ts";

/** In the form of cluster-autoscaler's status. */
export interface NodeCounts {
  registered: {
    total: number;
    ready: number;
    notStarted: number;
    beingDeleted: number;
    unready: { total: number; resourceUnready: number };
  };
  unregistered: number;
  longUnregistered: number;
}

export function countNodes(
  machines: readonly Machine[],
  unregistered: readonly { isOverdue?: boolean }[],
): NodeCounts {
  const isLeaving = ({ node, condition }: Machine): boolean =>
    condition === "gone" ||
    (condition !== "starting" && node.drain !== undefined && node.drain.phase !== "closed");
  // A machine that is switched off is no trouble, and is not counted.
  const present = machines.filter(({ condition, instance }) => condition !== "gone" || instance);
  const staying = present.filter((machine) => !isLeaving(machine));
  const those = (condition: Machine["condition"]): Machine[] =>
    staying.filter((machine) => machine.condition === condition);
  const overdue = unregistered.filter(({ isOverdue }) => isOverdue).length;
  return {
    registered: {
      total: present.length,
      ready: those("ready").length,
      notStarted: those("starting").length,
      beingDeleted: present.length - staying.length,
      unready: {
        total: those("unready").length,
        resourceUnready: those("unready").filter(({ lacksGpu }) => lacksGpu).length,
      },
    },
    unregistered: unregistered.length - overdue,
    longUnregistered: overdue,
  };
}

export function whyUnhealthy(
  { registered: { total, unready } }: NodeCounts,
  settings: Settings,
): string | undefined {
  const isTooMany =
    unready.total >
    Math.max(settings.okTotalUnreadyCount, (total * settings.maxTotalUnreadyPercentage) / 100);
  return isTooMany ? `${unready.total} of ${total} nodes are not ready` : undefined;
}
