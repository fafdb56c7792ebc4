import { type Pod, REPLACING_OWNERS } from "../../snapshot/pod.ts";
import type { Situation } from "../situation.ts";
import type { Budgets } from "./budgets.ts";

/** Why a Pod may not be evicted, whatever room there is elsewhere. */
export function blockerOf(
  pod: Pod,
  budgets: Budgets,
  { settings, now }: Pick<Situation, "settings" | "now">,
): string | undefined {
  const { pinned, safeToEvict, owner, localVolume } = pod.traits;
  if (pinned) return `${pod.key} ${pinned}`;
  if (pod.rules.unmodelled) return `${pod.key} uses ${pod.rules.unmodelled}, which the planner cannot model`;
  if (safeToEvict) return undefined;
  if (!owner) return `${pod.key} has no controller to replace it`;
  if (settings.skipNodesWithCustomControllerPods && !REPLACING_OWNERS.includes(owner))
    return `${pod.key} belongs to a ${owner}, which may not replace it`;
  if (settings.skipNodesWithLocalStorage && localVolume !== undefined)
    return `${pod.key} has local storage in its volume ${localVolume}`;
  const isYoung = now - (pod.createdAt ?? now) < settings.blockingSystemPodDistruptionTimeout;
  if (
    settings.skipNodesWithSystemPods &&
    pod.rules.namespace === "kube-system" &&
    isYoung &&
    budgets.of(pod).length === 0
  )
    return `${pod.key} is a young system Pod with no disruption budget`;
  return undefined;
}
