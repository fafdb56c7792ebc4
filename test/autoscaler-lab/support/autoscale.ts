import { expect, onTestFailed } from "vitest";
import { launch } from "../../support/cli.ts";
import { readKubeconfig } from "../../support/cluster.ts";
import { endFirst, soon } from "./objects.ts";

const QUICK = [
  "--address=127.0.0.1:0",
  "--scan-interval=300ms",
  "--scale-down-unneeded-time=1s",
  "--scale-down-delay-after-add=1s",
  "--node-delete-delay-after-taint=500ms",
  "--leader-elect-retry-period=200ms",
];
/** For a test that waits for a dead holder's Lease to run out. */
export const SHORT_LEASE = ["--leader-elect-lease-duration=3s", "--leader-elect-renew-deadline=2500ms"];
export const IN_CHARGE = /the autoscaler is in charge/;

/** Shows its log if the test fails, and ends it before the cluster is emptied. */
export function supervise(command) {
  const stop = (signal = "SIGTERM") => {
    command.child.kill(signal);
    return command.done;
  };
  endFirst(() => stop("SIGKILL"));
  onTestFailed(() => console.error(command.seen.stderr));
  return stop;
}

/** Runs `ebbtide autoscale` with short waiting times, which later flags override. */
export function autoscale(flags, { kubeconfig = readKubeconfig().config, files, env, cwd } = {}) {
  const command = launch(["autoscale", "--kubeconfig=kubeconfig", ...QUICK, ...flags], {
    files: { kubeconfig, ...files },
    env,
    cwd,
  });
  const says = (pattern) => command.sees(pattern, 30_000);
  const get = async (path) => {
    await says(/"port":\d+/);
    const response = await fetch(`http://127.0.0.1:${/"port":(\d+)/.exec(command.seen.stderr)[1]}${path}`);
    return { status: response.status, text: await response.text() };
  };
  const metric = async (name) => {
    const lines = (await get("/metrics")).text.split("\n");
    const own = lines.filter((line) => line.startsWith(`cluster_autoscaler_${name}`));
    return own.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  };
  return {
    ...command,
    stop: supervise(command),
    says,
    get,
    metric,
    /** Waits for more passes, to show that something does not happen. */
    async passes(count) {
      const before = await metric("function_duration_seconds_count");
      await soon(async () =>
        expect(await metric("function_duration_seconds_count")).toBeGreaterThanOrEqual(before + count),
      );
    },
    complaints: () => command.seen.stderr.split("\n").filter((line) => !/^$|"level":"info"/.test(line)),
  };
}
