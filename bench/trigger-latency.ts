import { sleep } from "../src/time/waiting.ts";
import { target } from "./database.ts";
import { type Figure, IMAGE, percentile } from "./measure.ts";
import { withRelay } from "./relay.ts";
import { type BenchServer, finishRun, withServer } from "./server.ts";

const ROUNDS = 100;

/** Until the create call arrives at a relay in front of the real API server. The Pods really run, on the same cores. */
export async function triggerLatency(): Promise<Figure[]> {
  const created = new Map<string, number>();
  const onRequest = (body: string, at: number): void =>
    void created.set(/"ebbtide\/run":"(\w+)"/.exec(body)?.[1] ?? "", at);
  return await withRelay({ onRequest }, (cluster) =>
    withServer({ environments: { cluster } }, (server) => measure(server, created)),
  );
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
