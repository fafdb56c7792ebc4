import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, folder, ROOT } from "../support/cli.ts";
import { IMAGE, kubectl, namespace, onLab, readKubeconfig } from "../support/cluster.ts";
import { ownServer } from "../support/server.ts";

const CRD = join(ROOT, "deploy/energyscaler-crd.yaml");
const FLOOR = "ebbtide/floor";

function deployment(name, replicas = 1) {
  const labels = { app: name };
  // Only their number matters, so the Pods never start.
  const spec = { schedulingGates: [{ name: "test/never" }], containers: [{ name: "main", image: IMAGE }] };
  const template = { metadata: { labels }, spec };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}

function hpa(name, metadata) {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name };
  return {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name, ...metadata },
    spec: { scaleTargetRef, minReplicas: 2, maxReplicas: 4 },
  };
}

/** Has no more than deploy/scaler-role.yaml grants, and may act only in this namespace. */
async function accountIn(ns) {
  const account = `--serviceaccount=${ns.name}:scaler`;
  await Promise.all([
    kubectl(["apply", "-f", join(ROOT, "deploy/scaler-role.yaml")]),
    ns.kubectl(["create", "serviceaccount", "scaler"]),
    kubectl(["create", "clusterrolebinding", ns.name, "--clusterrole=ebbtide-scaler", account]),
    ns.kubectl(["create", "rolebinding", "act", "--clusterrole=ebbtide-scaler-act", account]),
  ]);
  const { config } = readKubeconfig();
  config.users[0].user = { token: (await ns.kubectl(["create", "token", "scaler"])).trim() };
  return join(folder({ kubeconfig: config }), "kubeconfig");
}

test.runIf(onLab)(
  "scalers move floors ahead of the load, give way to others, and leave nothing behind",
  async (context) => {
    const ns = await namespace();
    const watts = createServer((_request, response) =>
      response.end(JSON.stringify({ ts: Date.now() / 1000, watt: 250 })),
    );
    await once(watts.listen(0, "127.0.0.1"), "listening");
    context.onTestFinished(async () => {
      watts.close();
      await kubectl(["delete", "clusterrolebinding", ns.name]);
    });
    const [KUBECONFIG] = await Promise.all([
      accountIn(ns),
      kubectl(["delete", "--ignore-not-found", "-f", CRD]),
    ]);
    const uid = await kubectl(["get", "namespace", ns.name, "-ojsonpath={.metadata.uid}"]);
    await ns.create(
      ...["web", "api", "synced", "keda", "plain"].map((name) => deployment(name)),
      deployment("zero", 0),
      ...["web", "api", "synced"].map((name) => hpa(name)),
      hpa("keda", {
        ownerReferences: [{ apiVersion: "v1", kind: "Namespace", name: ns.name, uid, controller: true }],
      }),
    );

    const sync = (manager, flags, ...items) =>
      ns.kubectl(
        ["apply", `--field-manager=${manager}`, ...flags, "-f-"],
        JSON.stringify({ apiVersion: "v1", kind: "List", items }),
      );
    const without = ({ spec: { replicas: _replicas, ...spec }, ...object }) => ({ ...object, spec });
    const annotations = { "ebbtide/drift-ignored": "true" };
    await Promise.all([
      sync(
        "argocd-controller",
        [],
        deployment("argo"),
        without(deployment("argo-free")),
        deployment("argo-hpa"),
        hpa("argo-hpa", { annotations }),
      ),
      sync(
        "kustomize-controller",
        ["--server-side"],
        deployment("flux"),
        without(deployment("flux-free")),
        without(deployment("flux-hpa")),
        hpa("flux-hpa"),
      ),
    ]);
    const synced = ["argo", "argo-free", "argo-hpa", "flux", "flux-free", "flux-hpa"];

    // Prometheus computes this for any time: 10, but 90 for six hours a day, beginning in five to ten minutes.
    const rush = (Math.floor(Date.now() / 300_000) * 300 + 600) % 86_400;
    const load = `vector(10 + 80 * ((time() - ${rush + 1}) % 86400 < bool 21600))`;
    const config = {
      environments: { cluster: { type: "kubernetes", namespace: ns.name } },
      energy: { prometheus: { url: process.env.EBBTIDE_TEST_PROMETHEUS } },
      services: { web: { namespace: ns.name, mode: "act", load, loadPerReplica: 10 } },
      scaler: {
        every: "300ms",
        bootTime: "15m",
        class: ns.name,
        forecasts: { theirs: { url: `http://127.0.0.1:${watts.address().port}/watts` } },
      },
    };
    const server = await ownServer(context, { env: { KUBECONFIG }, config });
    const state = async () => {
      const [deployments, hpas] = await Promise.all(["deployments", "horizontalpodautoscalers"].map(ns.list));
      return Object.fromEntries([
        ...deployments.map(({ metadata, spec }) => [metadata.name, spec.replicas]),
        ...hpas.map(({ metadata: { name, annotations }, spec }) => [
          `${name} floor`,
          [spec.minReplicas, JSON.parse(annotations?.[FLOOR] ?? "{}").own],
        ]),
      ]);
    };
    const becomes = (expected) => eventually(async () => expect(await state()).toMatchObject(expected));
    const reasons = (expected) =>
      eventually(async () => {
        const all = await ns.list("energyscalers");
        const found = all.map(({ metadata, status }) => [
          metadata.name,
          status.conditions.map(({ reason }) => reason).join(),
        ]);
        expect(Object.fromEntries(found)).toMatchObject(expected);
        return all;
      });
    const patch = (kind, name, spec) =>
      ns.kubectl(["patch", kind, name, "--type=merge", "-p", JSON.stringify({ spec })]);

    await becomes({ "web floor": [4, 2] });
    const forecast = await server.ok("GET forecast/web");
    expect(forecast).toMatchObject({ replicas: 4, doubt: null, steps: { length: 13 } });
    expect(forecast.steps[0].load).toBeLessThan(30);
    expect(forecast.bound).toBeGreaterThan(60);
    expect(server.process.seen.stderr + server.process.seen.stdout).not.toContain("EnergyScaler");

    await kubectl(["create", "-f", CRD]);
    await kubectl(["wait", "--for=condition=Established", "-f", CRD]);
    const steady = { mode: "act", load: "vector(30)", loadPerReplica: 10, maxReplicas: 5 };
    const scalers = {
      api: steady,
      synced: steady,
      keda: steady,
      zero: steady,
      gone: steady,
      ...Object.fromEntries(synced.map((name) => [name, steady])),
      twin: { ...steady, target: { name: "web" } },
      broken: { ...steady, cooldown: "soon" },
      nan: { ...steady, mode: "observe", load: "vector(0) / 0", target: { name: "api" } },
      plain: { mode: "act", forecast: "theirs", rules: [{ aboveWatts: 200, replicas: 3 }], maxReplicas: 5 },
    };
    await ns.create(
      ...Object.entries(scalers).map(([name, spec]) => ({
        apiVersion: "energy.ebbtide/v1alpha1",
        kind: "EnergyScaler",
        metadata: { name, labels: { "ebbtide/class": ns.name } },
        spec,
      })),
    );
    // The HPA controller itself brings `web` and `api` up to their floors.
    await becomes({
      web: 4,
      api: 3,
      "api floor": [3, 2],
      "synced floor": [3, 2],
      "keda floor": [2, undefined],
      plain: 3,
      zero: 0,
      argo: 1,
      flux: 1,
      "argo-free": 3,
      "flux-free": 3,
      "argo-hpa floor": [3, 2],
      "flux-hpa floor": [2, undefined],
    });
    await patch("hpa", "synced", { minReplicas: 2 });
    const settled = await reasons({
      api: "Forecast,Trusted,Floor",
      synced: "Forecast,Trusted,Reverted",
      keda: "Forecast,Trusted,OwnedElsewhere",
      zero: "ScaledToZero,Trusted,ScaledToZero",
      argo: "Forecast,Trusted,OwnedElsewhere",
      flux: "Forecast,Trusted,OwnedElsewhere",
      "flux-hpa": "Forecast,Trusted,OwnedElsewhere",
      gone: "TargetNotFound,TargetNotFound",
      twin: "Conflict,Conflict",
      broken: "InvalidSpec,InvalidSpec",
      nan: "NoData,NoData,Observing",
      plain: "Forecast,Trusted,Scale",
    });
    expect(await ns.kubectl(["get", "energyscalers"])).toMatch(/^api +act +\d +3 +Forecast +Floor/m);

    const pin = (subject, replicas) =>
      server.cli(["override", "pin", subject, "--replicas", replicas, "--reason", "a sale"]);
    const [pinned, tooMany] = await Promise.all([
      pin(`service/${ns.name}/plain`, "5"),
      pin("service/web", "9"),
    ]);
    expect([pinned.stdout, tooMany.stderr]).toEqual([
      expect.stringContaining("is pinned until"),
      expect.stringContaining("from 2 to 4"),
    ]);
    await becomes({ plain: 5, "synced floor": [2, undefined] });
    const versionOf = (all) => all.find(({ metadata }) => metadata.name === "keda").metadata.resourceVersion;
    expect(versionOf(await ns.list("energyscalers"))).toBe(versionOf(settled));

    const role = (verb, ...rest) => kubectl([verb, "clusterrolebinding", ns.name, ...rest]);
    const ready = (reason) =>
      eventually(async () =>
        expect((await server.ok(`GET forecast/${ns.name}%2Fapi`)).conditions[0].reason).toBe(reason),
      );
    await role("delete");
    await ready("ClusterUnreadable");
    await role("create", "--clusterrole=ebbtide-scaler", `--serviceaccount=${ns.name}:scaler`);
    await ready("Forecast");

    await server.stop("SIGKILL");
    await ns.kubectl(["delete", "energyscaler", "api", "twin"]);
    watts.close();
    const { stdout } = await server.cli(["doctor"]);
    expect(stdout).toContain(`/gone: there is no Deployment ${ns.name}/gone`);
    expect(stdout).toContain("/plain: its forecast cannot be read");
    expect(stdout).toContain("/flux-hpa: it will only recommend: kustomize-controller sets `minReplicas`");
    expect(stdout).toContain(`the HPA ${ns.name}/api has its floor raised from 2 to 3, by ${ns.name}/api`);
    expect(stdout).not.toMatch(/missing right: .*(horizontal|deployments|energyscalers)/);
    await server.start();
    await becomes({ "api floor": [2, undefined], "web floor": [4, 2], "synced floor": [2, undefined] });

    // With every word of energy gone from the configuration.
    await server.stop();
    writeFileSync(join(server.cwd, "ebbtide.yaml"), JSON.stringify({ environments: config.environments }));
    await server.start();
    await becomes({ "web floor": [2, undefined], "synced floor": [2, undefined], plain: 5 });
  },
);
