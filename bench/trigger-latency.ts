import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Transport } from "../src/clients/http/transport.ts";
import { accessFromKubeconfig } from "../src/clients/kubernetes/kubeconfig.ts";
import { sleep } from "../src/time/waiting.ts";
import { target } from "./database.ts";
import { type Figure, IMAGE, KUBECONFIG, percentile } from "./measure.ts";
import { type BenchServer, finishRun, withServer } from "./server.ts";

const ROUNDS = 100;

/** Until the create call arrives at a relay in front of the real API server. The Pods really run, on the same cores. */
export async function triggerLatency(): Promise<Figure[]> {
  const access = await accessFromKubeconfig([KUBECONFIG]);
  const [transport, { token, identity }] = [new Transport(access), await access.credentials()];
  const created = new Map<string, number>();
  const relay = createServer((request, response) => {
    const arrival = Date.now();
    const forward = async (): Promise<void> => {
      const body = await text(request);
      created.set(/"ebbtide\/run":"(\w+)"/.exec(body)?.[1] ?? "", arrival);
      const headers = { ...request.headers, ...(token && { authorization: `Bearer ${token}` }) };
      const answer = await transport.send({
        method: request.method ?? "GET",
        path: request.url ?? "",
        headers,
        body,
        identity,
        timeoutMs: 30_000,
      });
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)).flushHeaders();
    };
    forward().catch(() => response.destroy());
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const cluster = { type: "kubernetes", server: `http://127.0.0.1:${(relay.address() as AddressInfo).port}` };
  try {
    return await withServer({ environments: { cluster } }, (server) => measure(server, created));
  } finally {
    relay.close().closeAllConnections();
    await transport.close();
  }
}

async function measure(server: BenchServer, created: Map<string, number>): Promise<Figure[]> {
  const job = { environment: "cluster", image: IMAGE, overlap: "allow", steps: [{ run: "true" }] };
  const figure = (what: string, triggered: [id: string, at: number][]): Figure => {
    const times = triggered.map(([id, at]) => (created.get(id) ?? Infinity) - at);
    const detail = `median ${percentile(times, 0.5)} ms, slowest ${percentile(times, 1)} ms, of ${times.length}`;
    return {
      what: `${what} to the Pod's create call, p99`,
      value: percentile(times, 0.99),
      unit: "ms",
      ...target(50),
      detail,
    };
  };
  await server.call("PUT", "jobs/manual", job);
  await finishRun(server, "manual");
  const requests: [string, number][] = [];
  while (requests.length < ROUNDS) {
    const at = Date.now();
    requests.push([(await server.call<{ id: string }>("POST", "jobs/manual/runs")).id, at]);
    await sleep(500 + Math.random() * 500);
  }
  await server.call("PUT", "jobs/timed", { ...job, triggers: [{ every: "1s" }], end: { runs: ROUNDS } });
  await sleep((ROUNDS + 5) * 1000);
  const { items } = await server.call<{ items: { id: string; scheduledAt: string }[] }>(
    "GET",
    "runs?job=timed&limit=1000",
  );
  return [
    figure("a request", requests),
    figure(
      "a firing's time",
      items.map(({ id, scheduledAt }) => [id, Date.parse(scheduledAt)]),
    ),
  ];
}
