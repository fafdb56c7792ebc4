// Random small clusters, each with one pending Pod: the planner and the real scheduler must allow it the same nodes.
// EBBTIDE_TEST_SEED draws other cases.
//
// The scheduler knows no priority cut-off, so it only confirms which room a Pod at the cut-off can get by preemption.
// It never answers a gated Pod: the test sees that one is passed over and holds no room.
import { beforeAll, expect, test } from "vitest";
import { batchesFor, FEATURES } from "./agreement/cases.ts";
import { addFixtures } from "./agreement/cluster-side.ts";
import { plannedNodes } from "./agreement/planner-side.ts";
import { Stage } from "./agreement/stage.ts";
import { tryCases } from "./agreement/trial.ts";

const SEED = process.env.EBBTIDE_TEST_SEED ?? "1";

const trials = [];

beforeAll(async () => {
  const stage = new Stage();
  try {
    await addFixtures();
    for (const drafts of batchesFor(SEED)) trials.push(...(await tryCases(stage, drafts)));
  } finally {
    await stage.close();
  }
}, 600_000);

function mistakesIn({ draft, verdicts }, planned) {
  return [...verdicts].flatMap(([node, { admits, why }]) => {
    if (admits === planned.includes(node)) return [];
    const which = node === draft.fresh ? "the new node" : `node ${node.index}`;
    return [
      `${draft.name}: only the ${admits ? "scheduler" : "planner"} allows ${which}${why ? `: ${why}` : ""}`,
    ];
  });
}

test("the planner allows a Pod the same nodes as the scheduler", async ({ annotate }) => {
  const verdicts = trials.flatMap((trial) => [...trial.verdicts.values()]);
  const refusals = verdicts.filter(({ admits }) => !admits);
  await annotate(
    `seed ${SEED}: ${trials.length} cases, ${verdicts.length} verdicts, ${refusals.length} refusals`,
  );
  expect(trials.flatMap((trial) => mistakesIn(trial, trial.planned))).toEqual([]);
  expect(trials.filter((trial) => trial.verdicts.size > 0).length).toBeGreaterThanOrEqual(500);
});

test.for(FEATURES)(
  "the cases with %s admit and refuse, and would catch a planner that overlooked it",
  (feature) => {
    const using = trials.flatMap((trial) => {
      const without = trial.draft.features[feature]?.(trial.objects);
      return without && JSON.stringify(without) !== JSON.stringify(trial.objects) ? [{ trial, without }] : [];
    });
    const verdicts = using.flatMap(({ trial }) => [...trial.verdicts.values()]);
    expect({
      admits: verdicts.some(({ admits }) => admits),
      refuses: verdicts.some(({ admits }) => !admits),
      decides: using.some(
        ({ trial, without }) => mistakesIn(trial, plannedNodes(trial.draft, without)).length > 0,
      ),
    }).toEqual({ admits: true, refuses: true, decides: true });
  },
);
