import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, ROOT } from "../support/cli.ts";
import { autoscale } from "./support/autoscale.ts";
import {
  addNode,
  addPod,
  api,
  isPlaced,
  marksOn,
  NODES,
  patch,
  readiness,
  readStatus,
  soon,
  UNMARKED,
} from "./support/objects.ts";

const SCRIPT = join(ROOT, "examples/command-provider/machines.sh");

test("a machine is switched off and on again, and its Node stays", async () => {
  const power = folder({ "rack-1": "" });
  const programs = Object.fromEntries(["list", "start", "stop"].map((verb) => [verb, [SCRIPT, verb]]));
  const config = {
    providers: { metal: { type: "command", ...programs, env: { POWER_DIR: power } } },
    nodeGroups: [{ name: "rack", template: { allocatable: { cpu: 2, memory: "8Gi" } } }],
  };
  const { metadata } = await addNode("rack-1");
  const report = (isReady) => patch(`${NODES}/rack-1/status`, { status: readiness(isReady) });
  const autoscaler = autoscale([], { files: { "ebbtide.yaml": config } });
  await soon(async () => expect(await marksOn("rack-1")).toMatchObject({ phase: "removed", cordoned: true }));
  expect(existsSync(join(power, "rack-1"))).toBe(false);
  await report(false);
  await soon(async () =>
    expect((await readStatus()).clusterWide.health.nodeCounts.registered).toMatchObject({
      total: 0,
      unready: { total: 0 },
    }),
  );

  // Machines take turns, so only work for the whole rack is sure to need this one.
  for (const name of ["one", "two", "three"]) await addPod(name, "1500m");
  await soon(() => expect(readdirSync(power)).toEqual(["rack-1", "rack-2", "rack-3"]));
  await autoscaler.passes(2);
  expect(await marksOn("rack-1")).toMatchObject({ cordoned: true });
  await Promise.all([report(true), addNode("rack-2"), addNode("rack-3")]);
  for (const name of ["one", "two", "three"]) await isPlaced(name);
  expect(await marksOn("rack-1")).toEqual(UNMARKED);
  expect((await api.find(`${NODES}/rack-1`)).metadata.uid).toBe(metadata.uid);
  expect(autoscaler.complaints()).toEqual([]);
});
