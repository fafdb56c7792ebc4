import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ebbtide, eventually, folder, steps } from "../support/cli.ts";
import { IMAGE, KUBECONFIG, namespace, onLab } from "../support/cluster.ts";
import { startFakeRedfish } from "../support/fake-redfish.ts";
import { ownServer } from "../support/server.ts";

const BUSY = "while :; do :; done";

describe.runIf(onLab)("a metered node", () => {
  test("is split among real Pods by their use, from the kubelet and from Prometheus alike", async (context) => {
    const [ns, bmc] = await Promise.all([namespace(), startFakeRedfish({ watts: 300 })]);
    context.onTestFinished(() => bmc.stop());
    const container = {
      name: "main",
      image: IMAGE,
      command: ["sh", "-c", BUSY],
      resources: { requests: { cpu: "10m" }, limits: { cpu: "50m" } },
    };
    const labels = { app: "web" };
    const spec = { nodeName: "main", terminationGracePeriodSeconds: 0, containers: [container] };
    await ns.create({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "web" },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    const serverWith = (environment) =>
      ownServer(context, {
        env: { KUBECONFIG },
        config: {
          environments: { cluster: { type: "kubernetes", namespace: ns.name, ...environment } },
          meters: { main: { type: "redfish", every: "1s", ...bmc.options } },
          services: { web: { namespace: ns.name } },
          energy: { window: "10s", price: 0.3, carbon: 400 },
        },
      });
    const servers = await Promise.all([
      serverWith({}),
      serverWith({ prometheus: { url: process.env.EBBTIDE_TEST_PROMETHEUS } }),
    ]);
    for (const server of servers) {
      await eventually(async () => {
        const { items } = await server.ok("GET energy/history?kind=service&limit=1000");
        // A rate over two minutes is too low for a Pod that is younger.
        expect(items.at(-1)).toMatchObject({
          replicas: 1,
          quality: "measured",
          cores: expect.toSatisfy((cores) => cores > 0.005 && cores < 0.08),
        });
      }, 150_000);
      if (server !== servers[0]) continue;

      await server.put("build", {
        environment: "cluster",
        image: IMAGE,
        ...steps(`timeout 2 sh -c '${BUSY}' || :`),
      });
      await server.finish("build");
    }

    const [server] = servers;
    const { energy } = await eventually(async () => {
      const [run] = await server.runs("build");
      expect(run.energy.final).toBe(true);
      return run;
    });
    expect(energy).toMatchObject({ quality: "measured", cost: expect.closeTo(energy.wh * 0.0003, 9) });
    expect(energy.activeWh).toBeGreaterThan(0);
    await eventually(async () => {
      const { items } = await server.ok("GET energy?by=job,service&node=main");
      const rows = (await server.ok("GET energy/history?name=main&limit=1000")).items;
      const sum = (lines) => lines.reduce((total, { wh }) => total + wh, 0);
      expect(sum(items)).toBeCloseTo(sum(rows), 6);
      expect(items).toContainEqual(
        expect.objectContaining({ job: "build", wh: expect.closeTo(energy.wh, 3) }),
      );
    });
    // A kubelet that other tests keep busy may take longer than the doctor waits.
    await eventually(async () =>
      expect((await server.cli(["doctor"])).stdout).toContain("their use comes from the kubelets"),
    );

    const path = await eventually(async () => {
      const { code, stdout, stderr } = await server.cli(["energy", "scenario", folder()]);
      expect([code, stderr]).toEqual([0, expect.anything()]);
      return stdout.trim();
    }, 90_000);
    // The Pods of tests beside this one may add a line.
    expect(readFileSync(path, "utf8")).toMatch(
      /name: web, .* pod: \{ cpu: 0.01 \}.*\n(.*name: other\.pods,.*\n)?jobs:\n.*name: runs/,
    );
    const { stdout } = await ebbtide(["simulate", path, "--policy", "hpa-only", "--json"]);
    const [{ kWh, cost }] = JSON.parse(stdout).policies;
    expect(cost / kWh).toBeCloseTo(0.3);
  });
});
