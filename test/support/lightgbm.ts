import { fork } from "node:child_process";
import { join } from "node:path";
import type { Examples } from "../../src/energy/model/examples.ts";

interface Trained {
  predictions: Float64Array;
  cpuSeconds: number;
}

/** Its defaults but for `parameters`. It needs a newer libstdc++ than Debian's, and so a process of its own. */
export async function lightgbm(examples: Examples, unseen: Examples, parameters: string): Promise<Trained> {
  const folder = process.env.EBBTIDE_TEST_LIGHTGBM;
  if (!folder) throw new Error("run this under lab/with-peers.sh");
  const child = fork(new URL("lightgbm-child.mjs", import.meta.url), {
    execArgv: [],
    serialization: "advanced",
    env: { ...process.env, LD_PRELOAD: join(folder, "libstdc++.so.6"), OMP_NUM_THREADS: "1" },
  });
  child.send({ examples, unseen, trees: 200, parameters });
  return await new Promise((resolve, reject) => {
    child.once("message", (trained) => resolve(trained as Trained));
    child.once("close", (code) => reject(new Error(`LightGBM exited with ${code}`)));
  });
}
