import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openSqlite } from "../../src/store/sqlite.ts";
import { eventually, ROOT } from "../support/cli.ts";
import { nodeObject, podObject } from "../support/energy.ts";
import { startFakeRedfish } from "../support/fake-redfish.ts";
import { startPrometheus, startPushgateway } from "../support/prometheus.ts";
import { startServer } from "../support/server.ts";

const HOURS = 12;
const END = Math.floor(Date.now() / 3_600_000) * 3600 - 3600;
const PODS = [podObject("web", "n1", { cpu: 5 }), podObject("build", "n1")];
const DEPLOYMENT = {
  metadata: { name: "web" },
  spec: { selector: {}, template: { spec: { containers: [{ resources: { requests: { cpu: "500m" } } }] } } },
};
const loadAt = (second) => 100 + ((Math.floor(second / 1800) * 37) % 11) * 50;

/** A node that draws 150 W and 40 W for each core, under a service that uses a core for 100 requests a second. */
function history() {
  const times = Array.from({ length: HOURS * 60 + 10 }, (_, step) => END - HOURS * 3600 + (step - 5) * 60);
  const lines = (name, valueAt) => times.map((time) => `${name} ${valueAt(time)} ${time}`);
  const counter = (name) => {
    let total = 0;
    return lines(name, (time) => (total += (loadAt(time - 1) / 100) * 60));
  };
  // An earlier rollout's Pod, scraped through two endpoints.
  const pod = 'node="n1",namespace="shop",pod="web-54bcd9fgh7-q7q7q",container="main"';
  return [
    ...[`${pod},job="cadvisor"`, `${pod},job="resource"`].flatMap((labels) =>
      counter(`container_cpu_usage_seconds_total{${labels}}`),
    ),
    ...lines(`container_memory_working_set_bytes{${pod}}`, () => 1e9),
    ...lines('old_watts{instance="n1:9290",rack="r1"}', (time) =>
      time === END - 3600 ? 160_000 : 150 + loadAt(time) * 0.4,
    ),
    ...lines("requests", loadAt),
    ...lines("price", () => 200),
  ].join("\n");
}

/** The lab has no Metrics Server, so this stands in for it, and for the little of the API that goes with it. */
async function startCluster() {
  const usage = (cpu) => ({
    timestamp: new Date().toISOString(),
    window: "15s",
    usage: { cpu, memory: "1Gi" },
  });
  const lists = {
    "/api/v1/nodes": () => [nodeObject("n1")],
    "/api/v1/pods": () => PODS,
    "/apis/metrics.k8s.io/v1beta1/nodes": () => [{ metadata: { name: "n1" }, ...usage("3000000000n") }],
    "/apis/metrics.k8s.io/v1beta1/pods": () =>
      PODS.map(({ metadata }) => ({ metadata, ...usage(), containers: [usage("500m"), usage("500m")] })),
  };
  const api = createServer(({ url }, response) => {
    if (url.includes("watch=true")) response.flushHeaders();
    else if (url.endsWith("/deployments/web")) response.end(JSON.stringify(DEPLOYMENT));
    else
      response.end(
        JSON.stringify({ metadata: { resourceVersion: "1" }, items: lists[url.split("?")[0]]?.() ?? [] }),
      );
  });
  await once(api.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${api.address().port}`, stop: () => api.close().closeAllConnections() };
}

let gateway, prometheus, cluster, bmc, server;
beforeAll(async () => {
  [gateway, cluster, bmc] = await Promise.all([
    startPushgateway(),
    startCluster(),
    startFakeRedfish({ watts: 270 }),
  ]);
  prometheus = await startPrometheus({ scrape: [gateway.scrapeConfig], history: history() });
  const kubeconfig = {
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
    clusters: [{ name: "c", cluster: { server: cluster.url } }],
    users: [{ name: "u", user: {} }],
  };
  server = await startServer({
    files: { kubeconfig },
    env: { KUBECONFIG: "kubeconfig" },
    config: {
      meters: { n1: { type: "redfish", every: "200ms", ...bmc.options } },
      services: { web: { namespace: "shop", load: "requests or on () vector(100)" } },
      scaler: { every: "500ms" },
      energy: {
        window: "1s",
        prometheus: { url: prometheus.url },
        pushgateway: { url: gateway.url },
        price: { query: "price or on () vector(300)", scale: 0.001 },
        carbon: 400,
      },
    },
  });
});
afterAll(async () => {
  await server.stop("SIGKILL");
  for (const peer of [prometheus, gateway, cluster, bmc]) await peer.stop();
});

test("an import from Prometheus gives reports, a curve and a service model at once, and may be repeated", async () => {
  const range = {
    from: new Date((END - HOURS * 3600) * 1000).toISOString(),
    to: new Date(END * 1000).toISOString(),
  };
  const refusal = async (body) => (await server.ask("POST energy/import", { ...range, ...body })).body.detail;
  expect(await refusal({})).toContain("no meter remembers its past");
  expect(await refusal({ query: "old_watts{" })).toContain("parse error");
  expect(await refusal({ query: "old_watts", nodeLabel: "rack" })).toContain(
    'none of the nodes of kubernetes, but such as "r1"',
  );

  // What was estimated for a run before the cluster was followed.
  const database = openSqlite(join(server.cwd, "data/ebbtide.db"));
  database.exec(
    `insert into energy_shares values (${(END - 3600) * 1000}, 3600000, 'kubernetes', 'n1', 'job', '', 'old', 500, 0, 0, 0, 0, 500, 500, 0, 500)`,
  );
  database.close();
  const earlier = {
    from: new Date((END - 86_400) * 1000),
    to: new Date((END - 82_800) * 1000),
    query: 'label_replace(vector(200), "node", "n1", "", "")',
  };
  expect(await server.ok("POST energy/import", earlier)).toMatchObject({
    imported: 0,
    problems: expect.arrayContaining([expect.stringContaining("energy.nodeLabel")]),
  });
  expect(await server.ok("POST energy/import", { ...earlier, withoutUsage: true })).toMatchObject({
    imported: 12,
  });

  const args = [
    "energy",
    "import",
    "--from",
    range.from,
    "--to",
    range.to,
    "--query",
    "old_watts",
    "--node-label",
    "instance",
  ];
  expect((await server.cli(args)).stdout).toMatch(/^imported 12h; \d of \d+ readings were rejected$/m);
  const again = await server.ok("POST energy/import", {
    ...range,
    query: "old_watts",
    nodeLabel: "instance",
  });
  expect(again).toMatchObject({ imported: 0, alreadyThere: HOURS * 12 });

  const { items, total } = await server.ok(`GET energy?by=service&${new URLSearchParams(range)}`);
  const active = Array.from({ length: HOURS * 2 }, (_, half) => loadAt(END - 1 - half * 1800) * 0.2).reduce(
    (a, b) => a + b,
  );
  expect(total).toMatchObject({
    wh: expect.closeTo(150 * HOURS + active, -1),
    cost: expect.closeTo(total.wh / 5000),
    quality: "measured",
  });
  expect(items[0].service).toBe("web");
  expect(items[0].activeWh / active).toBeCloseTo(1, 1);

  const { estimate, notReady } = await server.ok("GET energy/services/web?load=300");
  expect([notReady, estimate]).toMatchObject([
    null,
    { watts: expect.closeTo(120 + 75, -1), basis: "trees", quality: "modelled" },
  ]);
  expect((await server.cli(["energy", "services", "web", "--load", "5000"])).stdout).toContain(
    "load and cores outside what was learned",
  );
  await eventually(async () => {
    // The bound is as wide as the hour of the day makes it.
    const { load, bound, watt, replicas } = await server.ok("GET forecast/web");
    expect(Math.abs(watt / (75 + 0.4 * load) - 1)).toBeLessThan(0.15);
    // A Pod's half core serves 50 requests: 70% of that for the forecast, and 90% for the bound.
    const needed = Math.max(load / 35, bound / 45);
    expect(replicas).toBeGreaterThan(needed * 0.97);
    expect(replicas).toBeLessThan(needed * 1.03 + 1);
  });
  await eventually(async () => {
    const [node] = (await server.ok("GET energy/nodes")).items;
    expect(node).toMatchObject({
      watts: 270,
      idleWatts: expect.closeTo(150, -1),
      cores: 3,
      curve: { quality: "modelled" },
    });
  });
});

test("each query of the dashboard has an answer from what is pushed, and the push is withdrawn at the end", async () => {
  const database = openSqlite(join(server.cwd, "data/ebbtide.db"));
  const { value: installation } = database
    .prepare("select value from settings where name = 'installation'")
    .get();
  database.close();
  PODS[1].metadata.annotations = { "ebbtide/installation": installation, "ebbtide/job": "build" };
  await server.restart();
  const ask = async (query) =>
    (await (await fetch(`${prometheus.url}/api/v1/query?${new URLSearchParams({ query })}`)).json()).data
      ?.result;
  const { panels } = JSON.parse(readFileSync(join(ROOT, "deploy/grafana-energy.json"), "utf8"));
  const answers = {};
  for (const { title, targets } of panels) {
    const query = targets[0].expr
      .replaceAll("$environment", ".*")
      .replaceAll(/\$__(range|rate_interval)/g, "1m");
    answers[title] = await eventually(async () => {
      const result = await ask(query);
      expect({ title, answers: result.length }).not.toEqual({ title, answers: 0 });
      return result.reduce((sum, { value }) => sum + Number(value[1]), 0);
    }, 20_000);
  }
  expect(answers).toMatchObject({
    "Power now": 270,
    "Power by cause": expect.closeTo(270),
    "Cost an hour, with cooling": expect.closeTo(0.081, 4),
  });
  await server.stop();
  expect(await (await fetch(`${gateway.url}/metrics`)).text()).not.toContain("ebbtide_node_watts");
});
