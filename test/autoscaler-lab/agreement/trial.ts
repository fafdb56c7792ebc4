// Puts the planner's verdicts to the scheduler, as copies of a case's Pod that are held to some of its nodes.
import { remove } from "../support/objects.ts";
import { build, catchUp, grow, objectsOf } from "./cluster-side.ts";
import { groupOf, pinned, plannedNodes } from "./planner-side.ts";
import { admit, forAll, makeAll, pathOf, untilAll } from "./stage.ts";

const SELECTED_NODE = "volume.kubernetes.io/selected-node";

/** Gives for each case what the planner read, the nodes that it chose, and the scheduler's verdict by node. */
export async function tryCases(stage, drafts) {
  await build(stage, drafts);
  const trials = await forAll(drafts, async (draft) => {
    const [pod, ...daemonSets] = await Promise.all([draft.pod, ...draft.daemonSets].map(admit));
    const objects = [...objectsOf(stage, draft), ...daemonSets, groupOf(draft), pod];
    const planned = plannedNodes(draft, objects);
    const toAdmit = draft.bindsClaims && planned.length > 0 ? [draft.dice.pick(...planned)] : planned;
    return { draft, objects, planned, toAdmit, verdicts: new Map() };
  });
  await probe(stage, trials, (draft) => draft.nodes);
  const unspoilt = trials.filter((trial) => !isSpent(trial));
  await grow(
    stage,
    unspoilt.map(({ draft }) => draft),
  );
  await probe(stage, unspoilt, (draft) => [draft.fresh]);
  await stage.clear();
  return trials;
}

function isSpent({ draft, verdicts }) {
  return draft.bindsClaims && [...verdicts.values()].some(({ admits }) => admits);
}

/** One refusal speaks for all the nodes that should refuse. Each of the others needs a probe of its own. */
async function probe(stage, trials, nodesOf) {
  const questions = trials.map(({ draft, planned, toAdmit }) => {
    const refusing = nodesOf(draft).filter((node) => !planned.includes(node));
    const admitting = nodesOf(draft).filter((node) => toAdmit.includes(node));
    return [refusing, ...admitting.map((node) => [node])].filter(({ length }) => length > 0);
  });
  for (let round = 0; questions.some((sets) => sets[round]); round++) {
    const probes = trials.flatMap((trial, index) => {
      const nodes = questions[index][round];
      return nodes && !isSpent(trial) ? [{ ...pinned(trial.draft.pod, nodes), trial, nodes }] : [];
    });
    for (const pod of probes)
      pod.metadata = { ...pod.metadata, name: `${pod.metadata.name}-${pod.nodes[0].index}` };
    await makeAll(probes.map(({ trial, nodes, ...pod }) => pod));
    await untilAll(probes, (pod) => answerTo(stage, pod));
    // A gated Pod gets no answer. All that shows is that the scheduler has gone past it.
    if (probes.some(({ spec }) => spec.schedulingGates)) await catchUp(stage);
    for (const pod of probes) {
      const { node: chosen, why } = answerTo(stage, pod);
      for (const node of pod.nodes)
        if (!chosen || chosen === node.name) pod.trial.verdicts.set(node, { admits: Boolean(chosen), why });
    }
    await forAll(probes, (pod) => remove(pathOf(pod)));
    await catchUp(stage);
  }
}

function answerTo(stage, pod) {
  const { spec, status } = stage.current(pod) ?? {};
  if (!spec) return undefined;
  // No provisioner runs, so a Pod that needs a new volume gets no further than the note on its claim.
  const notes = pod.trial.draft.claims.map(
    (claim) => stage.current(claim).metadata.annotations?.[SELECTED_NODE],
  );
  const node = spec.nodeName ?? status.nominatedNodeName ?? notes.find(Boolean);
  if (node) return { node };
  const refusal = status.conditions?.find(({ reason }) =>
    ["Unschedulable", "SchedulingGated"].includes(reason),
  );
  return refusal && { why: refusal.message };
}
