import { expect, test } from "vitest";
import { IN_CHARGE, SHORT_LEASE } from "./support/autoscale.ts";
import { fakeCloud } from "./support/cloud.ts";
import {
  addPod,
  api,
  create,
  isPlaced,
  isUnschedulable,
  LEASE,
  LEASES,
  patch,
  STATUS,
} from "./support/objects.ts";

test("of two autoscalers one acts, and the other takes over when that is stopped", async () => {
  const cloud = await fakeCloud();
  await cloud.addGroup("main");
  // It does not run out during the test, so only handing it over can do.
  const first = cloud.autoscale(["--leader-elect-lease-duration=1h"]);
  await first.says(IN_CHARGE);
  const second = cloud.autoscale(["--max-failing-time=1ms"]);
  await second.says(/holds the Lease cluster-autoscaler/);
  await addPod("one", "1500m");
  await isPlaced("one");
  expect(second.seen.stderr).not.toMatch(/will grow/);
  expect(await second.get("/health-check")).toMatchObject({ status: 200 });

  await first.stop();
  await addPod("two", "1500m");
  await isPlaced("two");
  await second.says(/will grow main from 1 to 2/);
  expect(cloud.aws.count("SetDesiredCapacity")).toBe(2);
  expect((await api.find(LEASE)).spec.leaseTransitions).toBe(1);
});

test("it waits while cluster-autoscaler holds the Lease, and yields when that takes it back", async () => {
  const cloud = await fakeCloud();
  await cloud.addGroup("main");
  // Its clock is far behind ours, which must not make its Lease look expired.
  const spec = {
    holderIdentity: "other",
    leaseDurationSeconds: 3600,
    renewTime: "2020-01-01T00:00:00.000000Z",
  };
  await create(LEASES, { metadata: { name: "cluster-autoscaler" }, spec });
  await addPod("one", "1500m");
  await isUnschedulable("one");
  const autoscaler = cloud.autoscale(SHORT_LEASE);
  await autoscaler.says(/other holds the Lease/);
  await cloud.reads(6);
  expect(cloud.desired("main")).toBe(0);
  expect(await api.find(STATUS)).toBeUndefined();

  await patch(LEASE, { spec: { leaseDurationSeconds: 1 } });
  await isPlaced("one");

  await patch(LEASE, { spec: { ...spec, holderIdentity: "returned" } });
  await autoscaler.says(/returned holds the Lease/);
  await addPod("two", "1500m");
  await isUnschedulable("two");
  await cloud.reads(6);
  expect(cloud.desired("main")).toBe(1);
  await autoscaler.stop();
  expect((await api.find(LEASE)).spec.holderIdentity).toBe("returned");
});
