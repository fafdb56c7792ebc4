import { expect, test } from "vitest";
import { apiProxy } from "../support/api-proxy.ts";
import { kubeconfigFor } from "./support/accounts.ts";
import { IN_CHARGE } from "./support/autoscale.ts";
import { fakeCloud } from "./support/cloud.ts";
import {
  addPod,
  addSet,
  isPlaced,
  isUnschedulable,
  list,
  marksOn,
  PODS,
  remove,
  soon,
  UNMARKED,
} from "./support/objects.ts";

test("a burst of Pods gives one call to the provider, with no wait for a scan", async () => {
  const cloud = await fakeCloud();
  await cloud.addGroup("main");
  const autoscaler = cloud.autoscale(["--scan-interval=1h"]);
  await autoscaler.says(IN_CHARGE);
  await addSet("burst", 24, "500m");
  await soon(async () => expect((await list(PODS)).filter(({ spec }) => spec.nodeName)).toHaveLength(24));
  expect(cloud.desired("main")).toBe(6);
  expect(cloud.aws.count("SetDesiredCapacity")).toBe(1);
  expect(autoscaler.complaints()).toEqual([]);
});

test("nothing is decided while the watch is cut, nor before it has caught up", async (context) => {
  const cloud = await fakeCloud();
  await cloud.addGroup("main");
  const watches = new Set();
  let isCut = false;
  const { environment } = await apiProxy(context, ({ request, response, forward }) => {
    if (!/\/pods\?.*watch=true/.test(request.url)) return false;
    if (isCut) return response.destroy();
    watches.add(response);
    // What was missed comes a moment after the watch has opened.
    forward((answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      setTimeout(() => answer.pipe(response), 200);
    });
    return true;
  });
  await addPod("withdrawn", "1500m");
  await isUnschedulable("withdrawn");
  cloud.aws.account.groups.get("main").MaxSize = 0;
  const autoscaler = cloud.autoscale(["--max-failing-time=1s"], {
    kubeconfig: kubeconfigFor(environment.server),
  });
  await autoscaler.says(IN_CHARGE);

  isCut = true;
  for (const response of watches) response.destroy();
  await autoscaler.says(/the view of Pods is not in sync/);
  // The old view now shows a Pod that could get a node, and a node that is empty. Neither is so.
  await remove(`${PODS}/withdrawn`);
  const [nodeName] = await cloud.addGroup("other", 1);
  await addPod("unseen", "1500m", { nodeName });
  await soon(async () => expect(await autoscaler.get("/health-check")).toMatchObject({ status: 500 }));
  await cloud.reads(3);
  expect(await marksOn(nodeName)).toEqual(UNMARKED);

  isCut = false;
  await autoscaler.passes(3);
  expect(autoscaler.seen.stderr).not.toMatch(/"action"/);
  expect(await autoscaler.get("/health-check")).toMatchObject({ status: 200 });
  await addPod("next", "1500m");
  await isPlaced("next");
});
