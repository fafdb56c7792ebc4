// The planner's verdicts, through the same door as `ebbtide plan`.
import { planOnce } from "../../../src/capacity/controller/step.ts";
import { nodeGroups } from "../../../src/capacity/group-schema.ts";
import { snapshotOf } from "../../../src/capacity/snapshot/file.ts";
import { settingsOf } from "../../support/capacity.ts";
import { container, DRIVER, pinTo } from "./draft.ts";

const settings = settingsOf();

/** The Pod, held to these nodes. */
export function pinned(pod, nodes) {
  const pin = container("pin", { resources: { limits: { [pinTo(nodes)]: "1" } } });
  return { ...pod, spec: { ...pod.spec, containers: [...pod.spec.containers, pin] } };
}

export function groupOf(draft) {
  const { labels, taints, attachLimit } = draft.fresh;
  const attachLimits = attachLimit ? { [DRIVER]: String(attachLimit) } : undefined;
  const template = { allocatable: draft.allocatableOf(draft.fresh), labels, taints, attachLimits };
  return { kind: "Group", spec: { name: "fresh", max: "1", selector: { pool: "fresh" }, template } };
}

/** The nodes that the planner would put the Pod on. `objects` end with the group and the Pod. */
export function plannedNodes(draft, objects) {
  const [group, pod] = objects.slice(-2);
  const specs = nodeGroups.parse([group.spec]);
  const key = `${pod.metadata.namespace}/${pod.metadata.name}`;
  const snapshot = snapshotOf(objects.slice(0, -2));
  return draft.all.filter((node) => {
    snapshot.pods.set(key, snapshotOf([pinned(pod, [node])]).pods.get(key));
    const { plan } = planOnce({
      now: Date.now(),
      settings,
      snapshot,
      specs,
      provided: undefined,
      demand: [],
    });
    return node === draft.fresh
      ? plan.scaleUp.some(({ nodes }) => nodes.some(({ pods }) => pods.includes(key)))
      : plan.placed.some((placed) => placed.pod === key && placed.node === node.name);
  });
}
