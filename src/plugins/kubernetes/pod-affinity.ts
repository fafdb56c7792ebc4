import type { V1Affinity } from "@kubernetes/client-node";
import type { FavouredNode } from "../../contracts/demand.ts";

const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
const MOST_WEIGHT = 100;

/** The job's own preferences come first: the favoured nodes weigh less than any of them. */
export function withFavoured(
  own: V1Affinity | undefined,
  favoured: readonly FavouredNode[] = [],
): V1Affinity | undefined {
  const theirs = own?.nodeAffinity?.[PREFERRED] ?? [];
  const most = Math.min(MOST_WEIGHT, ...theirs.map(({ weight }) => weight - 1));
  // A term can name only one node.
  const ours = favoured
    .map(({ name, weight }) => ({
      weight: Math.round((weight * most) / MOST_WEIGHT),
      preference: { matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] },
    }))
    .filter(({ weight }) => weight > 0);
  if (ours.length === 0) return own;
  return { ...own, nodeAffinity: { ...own?.nodeAffinity, [PREFERRED]: [...theirs, ...ours] } };
}
