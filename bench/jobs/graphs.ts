import { fileURLToPath } from "node:url";
import { MOST_TASKS } from "../../src/jobs/file/graph-schema.ts";
import { sleep } from "../../src/time/waiting.ts";
import { target } from "../database.ts";
import { type Figure, IMAGE, percentile } from "../measure.ts";
import { TIMES } from "../options.ts";
import { withRelay } from "./relay.ts";
import { type BenchServer, withServer } from "../server.ts";

const HAND_OVERS = 100;
const ROUNDS = 3;
const LARGE = Math.min(1000 * TIMES, MOST_TASKS);
const IDLE = fileURLToPath(new URL("idle-environment.mjs", import.meta.url));
const steps = [{ run: "true" }];

/** `needsOf` gives the numbers of the tasks that each needs. */
function graph(count: number, needsOf: (index: number) => number[]): object {
  const task = (index: number): object => ({ needs: needsOf(index).map((need) => `t${need}`), steps });
  return Object.fromEntries(upTo(count).map((index) => [`t${index}`, task(index)]));
}

function upTo(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

const SHAPES = {
  "a chain": (count: number) => graph(count, (index) => (index > 0 ? [index - 1] : [])),
  "fan-out and fan-in": (count: number) =>
    graph(count, (index) => (index === count - 1 ? upTo(index) : upTo(Math.min(index, 1)))),
  "layers of 10": (count: number) =>
    graph(count, (index) => (index < 10 ? [] : upTo(10).map((place) => index - (index % 10) - 10 + place))),
  // A matrix has at most 1,000 combinations.
  "a matrix, 10 at once": (count: number) => ({
    t: { matrix: { n: upTo(Math.min(count, 1000)), maxParallel: 10 }, steps },
    ...(count > 1000 && { u: { needs: ["t"], matrix: { n: upTo(count - 1000), maxParallel: 10 }, steps } }),
  }),
};

/** From the API server's word that a container has ended, until the next Pod's create call. The Pods really run. */
export async function taskHandOver(): Promise<Figure[]> {
  const [created, ended] = [new Map<string, number>(), new Map<string, number>()];
  const note = (times: Map<string, number>, json: string, at: number): void => {
    const task = /"ebbtide\/task":"(\w+)"/.exec(json)?.[1];
    if (task !== undefined && !times.has(task)) times.set(task, at);
  };
  const taps = {
    onRequest: (body: string, at: number) => note(created, body, at),
    onWatchEvent: (line: string, at: number) => note(ended, line.includes('"terminated":{') ? line : "", at),
  };
  await withRelay(taps, (cluster) =>
    withServer({ environments: { cluster } }, async (server) => {
      // Of a longer chain, only as many are measured.
      const tasks = SHAPES["a chain"](Math.min(HAND_OVERS * TIMES + 1, MOST_TASKS));
      await server.call("PUT", "jobs/chain", { environment: "cluster", image: IMAGE, tasks });
      await server.call("POST", "jobs/chain/runs");
      const deadline = Date.now() + HAND_OVERS * 10_000;
      while (!created.has(`t${HAND_OVERS}`) && Date.now() < deadline) await sleep(250);
    }),
  );
  const times = upTo(HAND_OVERS).map(
    (index) => (created.get(`t${index + 1}`) ?? Infinity) - (ended.get(`t${index}`) ?? 0),
  );
  const detail = `median ${percentile(times, 0.5)} ms, slowest ${percentile(times, 1)} ms, of ${times.length}`;
  const what = "a task's end to the next create call, p99";
  return [{ what, value: percentile(times, 0.99), unit: "ms", ...target(100), detail }];
}

/** The server's processor time from applying a job to its run's result. It is warm, or the small graph would pay for that. */
export async function graphSize(): Promise<Figure[]> {
  return await withServer({ environments: { idle: { type: IDLE } } }, async (server) => {
    let jobs = 0;
    const cost = async (tasks: object, runs: number): Promise<number> => {
      const before = await server.cpuSeconds();
      for (const _ of upTo(runs)) await runOnce(server, `job-${jobs++}`, { environment: "idle", tasks });
      return ((await server.cpuSeconds()) - before) / runs;
    };
    await cost(SHAPES["layers of 10"](300), 2);
    const figures: Figure[] = [];
    for (const [name, shape] of Object.entries(SHAPES)) {
      const [smalls, larges]: [number[], number[]] = [[], []];
      for (const _ of upTo(ROUNDS)) {
        smalls.push(await cost(shape(LARGE / 10), 4));
        larges.push(await cost(shape(LARGE), 1));
      }
      const [small, large] = [percentile(smalls, 0.5), percentile(larges, 0.5)];
      const detail = `${large.toFixed(2)} s, ${small.toFixed(2)} s`;
      figures.push({
        what: `${LARGE} tasks beside ${LARGE / 10}: ${name}`,
        value: large / small,
        unit: "x",
        ...target(12),
        detail,
      });
    }
    return figures;
  });
}

/** It asks only for runs that have ended, so that waiting costs the server next to nothing. */
async function runOnce(server: BenchServer, name: string, job: object): Promise<void> {
  await server.call("PUT", `jobs/${name}`, job);
  await server.call("POST", `jobs/${name}/runs`);
  const has = async (status: string): Promise<boolean> =>
    (await server.call<{ items: unknown[] }>("GET", `runs?job=${name}&status=${status}`)).items.length > 0;
  while (!(await has("succeeded"))) {
    if (await has("failed")) throw new Error(`${name} failed`);
    await sleep(250);
  }
}
