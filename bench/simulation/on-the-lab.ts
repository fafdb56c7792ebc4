// One scenario in the simulator, and in real time with the built server and Kubernetes' own controllers. It needs a bare lab.
import { KubernetesClient } from "../../src/clients/kubernetes/client.ts";
import { accessFromKubeconfig } from "../../src/clients/kubernetes/kubeconfig.ts";
import { parseTable } from "../../src/formats/csv/table.ts";
import { YamlDocument } from "../../src/formats/yaml-document.ts";
import { replay } from "../../src/simulation/replay.ts";
import { readScenario } from "../../src/simulation/scenario/reading.ts";
import { type Scenario, type ServiceSpec, TICK_MS } from "../../src/simulation/scenario/scenario.ts";
import { type Outcome, Tally } from "../../src/simulation/tally.ts";
import { sleep } from "../../src/time/waiting.ts";
import { type Figure, IMAGE, KUBECONFIG } from "../measure.ts";
import { withServer } from "../server.ts";
import { serveMetrics } from "./metrics-api.ts";
import { Stage } from "./stage.ts";

/** For each minute: quiet, a ramp, a surge, and quiet again. */
const CORES = [
  12,
  12,
  12,
  12,
  12,
  12,
  16,
  20,
  26,
  32,
  38,
  38,
  66,
  66,
  66,
  66,
  40,
  24,
  ...Array<number>(12).fill(12),
];
const TIMES = { memory: "64Gi", bootTime: "1m", stopTime: "15s", offWatts: 10 };
const WRITTEN = {
  duration: `${CORES.length}m`,
  minNodes: 1,
  nodes: [
    { name: "old", count: 3, cpu: 16, watts: [120, 260], ...TIMES },
    { name: "new", count: 2, cpu: 32, watts: [90, 280], ...TIMES },
  ],
  services: [
    {
      name: "web",
      load: { file: "load.csv" },
      pod: { cpu: 2, startTime: "15s", stopTime: "15s" },
      hpa: { minReplicas: 2, maxReplicas: 56 },
    },
  ],
  autoscaler: { scaleDownUnneededTime: "2m", scaleDownDelayAfterAdd: "2m", bootTime: "1m" },
  power: { minOnTime: "2m", minOffTime: "1m" },
};
const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const HPAS = "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers";

export async function onTheLab(): Promise<Figure[]> {
  const rows = CORES.map(
    (cores, minute) => `${new Date(Date.UTC(2027, 0, 4, 0, minute)).toISOString()},${cores}`,
  );
  const table = parseTable(["time,cores", ...rows].join("\n"), "load.csv");
  const scenario = await readScenario(
    new YamlDocument(JSON.stringify(WRITTEN), "on-the-lab"),
    async () => table,
  );
  const [simulated, played] = [replay(scenario, "ebbtide"), await play(scenario)];
  const both = (what: string, unit: string, of: (outcome: Outcome) => number): Figure => ({
    what: `${what} on the lab`,
    value: of(played),
    unit,
    detail: `simulated: ${Number(of(simulated).toPrecision(3))}`,
  });
  return [
    {
      what: "energy with all nodes on, simulated",
      value: replay(scenario, "hpa-only").kWh * 1000,
      unit: "Wh",
    },
    both("energy", "Wh", ({ kWh }) => kWh * 1000),
    both("unserved load", "%", ({ unserved }) => (unserved ?? 0) * 100),
    both("starts", "", ({ starts }) => starts?.total ?? 0),
  ];
}

async function play(scenario: Scenario): Promise<Outcome> {
  const service = scenario.services[0] as ServiceSpec;
  const client = new KubernetesClient(await accessFromKubeconfig([KUBECONFIG]));
  const stage = new Stage(client, service.pod);
  let start = Infinity;
  const load = (): number => service.load[Math.max(0, Math.floor((Date.now() - start) / TICK_MS))] ?? 0;
  const until = async (isOver: () => boolean): Promise<void> => {
    for (; !isOver(); await sleep(500)) await stage.advance();
  };
  const endMetrics = await serveMetrics(client, () => ({
    pods: stage.ready,
    coresEach: stage.serve(load()).served / stage.ready.length,
  }));
  try {
    for (const node of scenario.nodes) await stage.add(node);
    const replicas = await deploy(client, service);
    await until(() => stage.ready.length >= replicas);
    start = Date.now();
    return await withServer(configuration(stage, service, start), async () => {
      const tally = new Tally({ ...scenario, start });
      for (let tick = 0; tick < scenario.ticks; tick++) {
        await until(() => Date.now() >= start + (tick + 0.5) * TICK_MS);
        tally.add(tick, { ...stage.serve(load()), offered: load(), cores: 0, worked: 0 });
      }
      return tally.outcome("ebbtide", { starts: stage.machines.map(({ starts }) => starts), waits: [] });
    });
  } finally {
    for (const path of [HPAS, DEPLOYMENTS]) await client.request("DELETE", path);
    await endMetrics();
    await stage.close();
    await client.close();
  }
}

async function deploy(client: KubernetesClient, { name, pod, hpa, load }: ServiceSpec): Promise<number> {
  const replicas = Math.ceil((load[0] ?? 0) / pod.cpu / hpa.target);
  const [metadata, labels] = [{ name }, { app: name }];
  const containers = [{ name: "main", image: IMAGE, resources: { requests: { cpu: String(pod.cpu) } } }];
  const template = {
    metadata: { labels },
    spec: { containers, terminationGracePeriodSeconds: pod.stopTime / 1000 },
  };
  await client.request("POST", DEPLOYMENTS, {
    body: { metadata, spec: { replicas, selector: { matchLabels: labels }, template } },
  });
  const target = { type: "Utilization", averageUtilization: hpa.target * 100 };
  const spec = {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
    minReplicas: hpa.minReplicas,
    maxReplicas: hpa.maxReplicas,
    metrics: [{ type: "Resource", resource: { name: "cpu", target } }],
  };
  await client.request("POST", HPAS, { body: { metadata, spec } });
  return replicas;
}

function configuration({ machines }: Stage, { name, pod, hpa }: ServiceSpec, start: number): object {
  const since = (minute: number): number => Math.round(start / 1000) + minute * 60;
  const changes = CORES.map(
    (cores, minute) => `(vector(time()) >= bool ${since(minute)}) * ${cores - (CORES[minute - 1] ?? 0)}`,
  );
  const load = `(${changes.filter((term) => !term.endsWith("* 0")).join(" + ")}) > 0`;
  const listed = machines.map(({ spec, bmc }) => ({ name: spec.name, watts: spec.watts, bmc: bmc.options }));
  return {
    providers: { metal: { machines: listed, ...WRITTEN.power } },
    nodeGroups: [{ name: "metal", min: WRITTEN.minNodes }],
    autoscalers: { kubernetes: { mode: "act", ...WRITTEN.autoscaler } },
    energy: { prometheus: { url: process.env.EBBTIDE_TEST_PROMETHEUS } },
    // What the service's model would come to, with the HPA's tolerance.
    services: {
      [name]: {
        namespace: "default",
        mode: "act",
        load,
        loadPerReplica: pod.cpu * hpa.target * 1.1,
        startTime: `${pod.startTime}ms`,
      },
    },
  };
}
