import { execFile } from "node:child_process";
import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type { RunShape } from "../../src/server/http/shapes.ts";
import { sleep } from "../../src/time/waiting.ts";
import { ENV, type Figure, IMAGE, percentile, scratch, seconds } from "../measure.ts";
import { TIMES } from "../options.ts";
import { type BenchServer, withServer } from "../server.ts";

const GB = 1e9;
const ROUNDS = Math.ceil(3 / TIMES);
const fill = (bytes: number): string => `head -c ${bytes} /dev/urandom > big`;
const check = (bytes: number): string => `[ $(stat -c %s big) = ${bytes} ]`;

type Times = Record<"out" | "into", number>;

/** Out of one Pod and into the next, through the server's disk, in turns with `kubectl cp`. */
export async function bigArtifact(): Promise<Figure[]> {
  return await withServer(
    { defaultEnvironment: "kubernetes", files: { maxSize: `${2 * TIMES}Gi` } },
    async (server) => {
      const [ours, theirs, fixed]: [Times[], Times[], Times[]] = [[], [], []];
      while (ours.length < ROUNDS) {
        theirs.push(await withKubectl());
        ours.push(await withEbbtide(server, TIMES * GB));
        fixed.push(await withEbbtide(server, 1));
      }
      const compare = (way: keyof Times, what: string): Figure => {
        const [own = 0, other = 0, least = 0] = [ours, theirs, fixed].map((all) =>
          percentile(
            all.map((times) => times[way]),
            0.5,
          ),
        );
        const detail = `${own.toFixed(1)} s against ${other.toFixed(1)} s; a file of one byte takes ${least.toFixed(1)} s`;
        // 80% of the rate is 1.25 times the time.
        return {
          what: `${TIMES} GB ${what} a Pod / kubectl cp`,
          value: own / other,
          unit: "x",
          atMost: 1.25,
          detail,
        };
      };
      const memory = {
        what: "the server's peak memory",
        value: await server.peakMegabytes(),
        unit: "MB",
        atMost: 200,
      };
      return [compare("out", "out of"), compare("into", "into"), memory];
    },
  );
}

/** All the time that an attempt spends before its first step, and after its last. */
async function withEbbtide(server: BenchServer, bytes: number): Promise<Times> {
  const tasks = {
    make: { artifacts: ["big"], steps: [{ run: fill(bytes) }] },
    take: { needs: ["make"], steps: [{ run: check(bytes) }] },
  };
  await server.call("PUT", "jobs/big", { image: IMAGE, tasks });
  let run = await server.call<RunShape>("POST", "jobs/big/runs");
  while (run.endedAt === null) {
    await sleep(500);
    run = await server.call<RunShape>("GET", `runs/${run.id}`);
  }
  if (run.status !== "succeeded") throw new Error(`${run.status}: ${run.reason}`);
  const [make, take] = run.tasks.map(({ attempts }) => attempts[0]);
  const between = (from?: string | null, to?: string | null): number =>
    (Date.parse(to ?? "") - Date.parse(from ?? "")) / 1000;
  return {
    out: between(make?.steps[0]?.endedAt, make?.endedAt),
    into: between(take?.startedAt, take?.steps[0]?.startedAt),
  };
}

/** A gigabyte at a time: BusyBox's tar cannot read the header that kubectl gives a file of over 8 GiB. */
async function withKubectl(): Promise<Times> {
  const kubectl = (...args: string[]): Promise<unknown> =>
    promisify(execFile)("kubectl", args, { env: { ...ENV, KUBECACHEDIR: scratch } });
  const file = join(scratch, "big");
  const spec = {
    containers: [
      {
        name: "copy",
        image: IMAGE,
        command: ["sleep", "3600"],
        workingDir: "/work",
        volumeMounts: [{ name: "work", mountPath: "/work" }],
      },
    ],
    volumes: [{ name: "work", emptyDir: {} }],
  };
  await kubectl("run", "copy", `--image=${IMAGE}`, `--overrides=${JSON.stringify({ spec })}`);
  try {
    await kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/copy");
    await kubectl("exec", "copy", "--", "sh", "-c", fill(GB));
    const times = { out: 0, into: 0 };
    for (let left = TIMES; left > 0; left--) {
      times.out += await seconds(() => kubectl("cp", "copy:big", file));
      if ((await stat(file)).size !== GB) throw new Error("kubectl cp lost a part of the file");
      await kubectl("exec", "copy", "--", "rm", "big");
      times.into += await seconds(() => kubectl("cp", file, "copy:/work/big"));
      await kubectl("exec", "copy", "--", "sh", "-c", check(GB));
      await rm(file);
    }
    return times;
  } finally {
    await rm(file, { force: true });
    await kubectl("delete", "pod", "copy", "--grace-period=1");
  }
}
