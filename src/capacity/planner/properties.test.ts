// Checks random plans against the objects themselves, with none of the planner's own model.
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  apart,
  budget,
  daemonSet,
  GPU,
  group,
  HOST,
  near,
  node,
  plan,
  pod,
  SAFE,
  spread,
  ZONE,
} from "../../../test/support/capacity.ts";

const RULES = {
  none: () => ({}),
  alone: (app) => ({ affinity: apart(app, HOST) }),
  together: (app) => ({ affinity: near(app, ZONE) }),
  zones: (app) => ({ topologySpreadConstraints: spread(app, ZONE) }),
  hosts: (app) => ({ topologySpreadConstraints: spread(app, HOST) }),
  picky: () => ({ nodeSelector: { pool: "g0" } }),
  pinned: () => ({ metadata: { annotations: { [SAFE]: "false" } } }),
};

const cluster = fc.record({
  groups: fc.array(
    fc.record({
      cpu: fc.constantFrom(2, 4, 8),
      gpus: fc.constantFrom(0, 0, 2),
      zone: fc.constantFrom("a", "b"),
      nodes: fc.nat(4),
      min: fc.nat(2),
      more: fc.nat(8),
      pricePerHour: fc.integer({ min: 1, max: 9 }),
    }),
    { minLength: 1, maxLength: 4 },
  ),
  apps: fc.array(
    fc.record({
      cpu: fc.constantFrom(0.25, 0.5, 1, 3),
      memory: fc.constantFrom(1, 2, 7),
      gpus: fc.constantFrom(0, 0, 0, 1),
      rule: fc.constantFrom("none", ...Object.keys(RULES)),
      homes: fc.array(fc.nat(20), { maxLength: 9 }),
      allowed: fc.option(fc.nat(2)),
    }),
    { maxLength: 6 },
  ),
  settings: fc.record({
    expander: fc.constantFrom("least-cost", "least-waste", "most-pods", "price,least-cost"),
    replaceNodes: fc.boolean(),
    replaceMaxShare: fc.constant(1),
    maxNodesTotal: fc.constantFrom(0, 9),
  }),
});

const DAEMON_CPU = 0.25;
const isWithin = ({ kind, apps }) =>
  [
    ["cpu", kind.cpu - DAEMON_CPU],
    ["memory", kind.cpu * 4],
    ["gpus", kind.gpus],
  ].every(([key, room]) => apps.reduce((sum, app) => sum + app[key], 0) <= room);

function build({ groups, apps }) {
  const kinds = groups.map((kind, index) => ({
    ...kind,
    name: `g${index}`,
    max: Math.max(kind.min, kind.nodes + kind.more),
  }));
  const hosts = kinds.flatMap((kind) =>
    Array.from({ length: kind.nodes }, (_, index) => ({ name: `${kind.name}-${index}`, kind, apps: [] })),
  );
  const objects = [daemonSet("agent", DAEMON_CPU, { memory: 0 })];
  for (const { name, kind } of hosts) {
    objects.push(
      node(name, { pool: kind.name, cpu: kind.cpu, zone: kind.zone, allocatable: { [GPU]: kind.gpus } }),
    );
    objects.push(pod(`agent-${name}`, DAEMON_CPU, { on: name, owner: "DaemonSet", app: "agent", memory: 0 }));
  }
  const members = new Map();
  for (const [index, written] of apps.entries()) {
    const app = { ...written, name: `app${index}` };
    if (app.allowed !== null) objects.push(budget(app.name, app.allowed));
    for (const [replica, home] of app.homes.entries()) {
      const wanted = ["together", "zones", "hosts"].includes(app.rule) ? undefined : hosts[home];
      const host =
        wanted && !wanted.apps.includes(app) && isWithin({ ...wanted, apps: [...wanted.apps, app] })
          ? wanted
          : undefined;
      host?.apps.push(app);
      members.set(`shop/${app.name}-${replica}`, { app, host });
      objects.push(
        pod(`${app.name}-${replica}`, app.cpu, {
          on: host?.name,
          memory: `${app.memory}Gi`,
          gpus: app.gpus || undefined,
          ...RULES[app.rule](app.name),
        }),
      );
    }
  }
  const specs = kinds.map(({ name, cpu, zone, gpus, min, max, pricePerHour }) =>
    group(name, { cpu, zone, min, max, pricePerHour, allocatable: { [GPU]: gpus } }),
  );
  return { kinds, hosts, members, objects, specs };
}

test("no plan overfills a node, breaks a budget or a rule, or leaves a group's bounds", () => {
  const seen = { added: 0, moved: 0, replaced: 0, unplaced: 0 };
  const check = ({ settings, ...written }) => {
    const { kinds, hosts, members, objects, specs } = build(written);
    const result = plan(objects, specs, settings);
    const arrive = (key, host) => {
      const { app } = members.get(key);
      if (app.rule === "alone") expect(host.apps).not.toContain(app);
      if (app.rule === "picky") expect(host.kind.name).toBe("g0");
      host.apps.push(app);
    };
    const named = (name) => hosts.find((host) => host.name === name);
    const bought = result.scaleUp.flatMap((order) =>
      order.nodes.map(({ pods }) => ({
        kind: kinds.find(({ name }) => name === order.group),
        apps: [],
        pods,
        replaces: order.replaces,
      })),
    );
    for (const host of bought) for (const key of host.pods) arrive(key, host);
    for (const entry of result.placed) arrive(entry.pod, named(entry.node));

    const accounted = [
      ...bought.flatMap((host) => (host.replaces ? [] : host.pods)),
      ...[...result.placed, ...result.unplaced].map((entry) => entry.pod),
    ];
    expect(accounted.toSorted(byText)).toEqual(
      [...members].flatMap(([key, { host }]) => (host ? [] : [key])).toSorted(byText),
    );
    expect([...result.scaleDown, ...result.kept].map((entry) => entry.node).toSorted(byText)).toEqual(
      hosts.map(({ name }) => name).toSorted(byText),
    );

    const grown = [...hosts, ...bought.filter(({ replaces }) => !replaces)];
    for (const app of new Set([...members.values()].map((member) => member.app))) {
      const counts = (keyOf) =>
        [...new Set(grown.map(keyOf))].map(
          (key) =>
            grown
              .filter((host) => keyOf(host) === key)
              .flatMap((host) => host.apps)
              .filter((one) => one === app).length,
        );
      const [byZone, byHost] = [counts(({ kind }) => kind.zone), counts((host) => host)];
      if (app.rule === "together") expect(byZone.filter(Boolean).length).toBeLessThanOrEqual(1);
      const even = { zones: byZone, hosts: byHost }[app.rule];
      if (even) expect(Math.max(...even) - Math.min(...even)).toBeLessThanOrEqual(1);
    }

    const evicted = new Map();
    for (const { node: name, moves } of result.scaleDown) {
      const own = [...members].filter(([, { host }]) => host?.name === name);
      expect(Object.keys(moves).toSorted(byText)).toEqual(own.map(([key]) => key).toSorted(byText));
      expect(named(name).apps).toHaveLength(own.length);
      for (const [key, { app }] of own) {
        evicted.set(app, (evicted.get(app) ?? 0) + 1);
        expect(app.rule).not.toBe("pinned");
        expect(evicted.get(app)).toBeLessThanOrEqual(app.allowed ?? Infinity);
        if (named(moves[key])) arrive(key, named(moves[key]));
        else expect(bought.some(({ pods, replaces }) => replaces === name && pods.includes(key))).toBe(true);
      }
    }

    for (const host of [...hosts, ...bought]) expect(isWithin(host)).toBe(true);
    for (const kind of kinds) {
      expect(kind.nodes + bought.filter((host) => host.kind === kind).length).toBeLessThanOrEqual(kind.max);
      expect(
        kind.nodes - result.scaleDown.filter((entry) => entry.group === kind.name).length,
      ).toBeGreaterThanOrEqual(Math.min(kind.min, kind.nodes));
    }
    expect(hosts.length + bought.length).toBeLessThanOrEqual(
      Math.max(hosts.length, settings.maxNodesTotal || Infinity),
    );
    expect(bought.filter(({ pods }) => pods.length === 0)).toEqual([]);
    seen.added += bought.length;
    seen.moved += evicted.size;
    seen.replaced += result.scaleDown.filter(({ replaced }) => replaced).length;
    seen.unplaced += result.unplaced.length;
  };
  fc.assert(fc.property(cluster, check), { numRuns: Number(process.env.EBBTIDE_TEST_RUNS ?? 1000) });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(5);
});

function byText(a, b) {
  return a < b ? -1 : 1;
}
