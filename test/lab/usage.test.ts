import { describe, expect, test } from "vitest";
import { eventually, steps } from "../support/cli.ts";
import { kubectl, namespace, onLab } from "../support/cluster.ts";
import { labServer } from "../support/lab-server.ts";

const attemptOf = ({ stdout }) => JSON.parse(stdout).tasks[0].attempts[0];

describe.runIf(onLab)("a time series", () => {
  test.concurrent("comes from Prometheus, counted once though it is scraped twice", async () => {
    const ns = await namespace();
    const script =
      "x=$(head -c 40000000 /dev/zero | tr '\\0' x); timeout 50 sh -c 'while :; do :; done' || :";
    const environment = { prometheus: { url: process.env.EBBTIDE_TEST_PROMETHEUS } };
    const { usage } = attemptOf(
      await ns.run(
        { resources: { cpu: "200m", limits: { cpu: "200m" } }, ...steps(script) },
        { environment, args: ["--json"] },
      ),
    );
    const highest = (field) => Math.max(...usage.series.samples.map((sample) => sample[field]));
    expect(usage.series.source).toBe("prometheus");
    expect(highest("cores")).toBeGreaterThan(0.1);
    expect(highest("cores")).toBeLessThan(0.3);
    expect(highest("memoryBytes")).toBeGreaterThan(40e6);
    expect(highest("memoryBytes")).toBeLessThanOrEqual(usage.peakMemoryBytes);
  });

  test.concurrent("comes from Metrics Server; while that is missing, it is unknown and the job goes on", async ({
    onTestFinished,
  }) => {
    const ns = await namespace();
    const options = { environment: { metricsServer: true }, args: ["--json"] };
    const job = { command: ["sleep", "9"] };
    expect(attemptOf(await ns.run({ command: ["sleep", "3"] }, options))).toMatchObject({
      status: "succeeded",
      warnings: [expect.stringContaining("Metrics Server gave no usage")],
      usage: { cpuSeconds: null, peakMemoryBytes: null, series: null },
    });

    // Metrics Server has no package, so a stand-in answers behind the real aggregation layer.
    const server = await labServer(async (request, response) => {
      const pods = request.url.includes(ns.name) ? await ns.list("pods") : [];
      const containers = [
        { name: "mesh", usage: { cpu: "9", memory: "9Gi" } },
        { name: "job", usage: { cpu: "250000000n", memory: "2048Ki" } },
      ];
      const items = pods.map(({ metadata }) => ({
        metadata,
        timestamp: new Date().toISOString(),
        containers,
      }));
      response.setHeader("content-type", "application/json").end(
        JSON.stringify({
          kind: "APIResourceList",
          groupVersion: "metrics.k8s.io/v1beta1",
          resources: [],
          items,
        }),
      );
    });
    onTestFinished(async () => {
      await kubectl(["delete", "apiservice", "v1beta1.metrics.k8s.io"]);
      server.close();
    });
    const service = { name: "metrics", namespace: ns.name, port: server.port };
    await ns.create(
      {
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: "metrics" },
        spec: { ports: [{ port: server.port }] },
      },
      {
        apiVersion: "v1",
        kind: "Endpoints",
        metadata: { name: "metrics" },
        subsets: [{ addresses: [{ ip: server.host }], ports: [{ port: server.port }] }],
      },
      {
        apiVersion: "apiregistration.k8s.io/v1",
        kind: "APIService",
        metadata: { name: "v1beta1.metrics.k8s.io" },
        spec: {
          group: "metrics.k8s.io",
          version: "v1beta1",
          service,
          insecureSkipTLSVerify: true,
          groupPriorityMinimum: 100,
          versionPriority: 100,
        },
      },
    );
    await eventually(() => kubectl(["get", "--raw=/apis/metrics.k8s.io/v1beta1/pods"]));
    const { usage } = attemptOf(await ns.run(job, options));
    expect(usage).toMatchObject({
      cpuSeconds: null,
      peakMemoryBytes: 2 ** 21,
      peakIsSampled: true,
      series: { source: "metrics-server" },
    });
    expect(usage.series.samples.slice(0, 2)).toMatchObject([{ cores: 0.25 }, { cores: 0.25 }]);
  });
});
