import { existsSync } from "node:fs";
import { kubeconfigFiles } from "../clients/kubernetes/kubeconfig.ts";
import type { Finding } from "../contracts/env-runner.ts";
import { InputError } from "../formats/input-error.ts";
import { errorText } from "../formats/thrown.ts";
import { autoscalersIn } from "../server/capacity-sections.ts";
import { loadConfiguration } from "../server/configuration.ts";
import type { Environments } from "../server/environments.ts";
import { examineAutoscaler } from "./autoscaler/examine.ts";
import { examineEnergy } from "./energy/examine.ts";
import { examineBucket } from "./files/examine.ts";
import { examineDestinations } from "./notify/examine.ts";
import { examineScalers } from "./scaler/examine.ts";
import { type GlobalOptions, print, printJson } from "./terminal.ts";
import { withWorkbench } from "./workbench.ts";

interface Options extends GlobalOptions {
  environment?: string[];
  notify?: string[];
}

export default async function doctor(_operands: string[], options: Options): Promise<number> {
  const found = await withWorkbench(await loadConfiguration(options.config), async (bench) => {
    const { environments, host } = bench;
    await environments.checkAll();
    const unknown = options.environment?.map((name) => environments.unknown(name)).find(Boolean);
    if (unknown) throw new InputError(`--environment: ${unknown}`);
    const names = options.environment ?? namesInUse(environments);
    const specs = autoscalersIn(host.configuration).filter(
      ({ environment }) => options.environment?.includes(environment) ?? true,
    );
    const [ofEnvironments, autoscalers, energy, scalers, destinations] = await Promise.all([
      Promise.all(names.map(async (name) => ({ name, findings: await examine(name, environments) }))),
      Promise.all(
        specs.map(async (spec) => ({
          name: spec.environment,
          findings: await examineAutoscaler(spec, bench),
        })),
      ),
      examineEnergy(bench, options.environment),
      examineScalers(
        bench,
        options.environment ?? [...new Set([...names, ...host.configuration.energySpecs.clusters])],
      ),
      examineDestinations(host, {
        tested: options.notify ?? [],
        onlyTested: options.environment !== undefined,
      }),
    ]);
    const hasBucket = host.configuration.files.s3 && !options.environment;
    const files = hasBucket ? [{ name: "s3", findings: await examineBucket(host) }] : [];
    return { environments: ofEnvironments, autoscalers, ...energy, scalers, destinations, files };
  });
  const reports = [
    ...found.environments,
    ...found.autoscalers.map((report) => ({ ...report, name: `the autoscaler of ${report.name}` })),
    ...found.meters.map((report) => ({ ...report, name: `the meter ${report.name}` })),
    ...found.energy.map((report) => ({ ...report, name: `energy: ${report.name}` })),
    ...found.scalers.map((report) => ({ ...report, name: `the scalers of ${report.name}` })),
    ...found.destinations.map((report) => ({ ...report, name: `the destination ${report.name}` })),
    ...found.files.map((report) => ({ ...report, name: `files: ${report.name}` })),
  ];
  const healthy = reports.every(({ findings }) => findings.every(({ level }) => level !== "error"));
  if (options.json) printJson({ healthy, ...found });
  else for (const { name, findings } of reports) print([name, ...findings.map(formatFinding)].join("\n"));
  return healthy ? 0 : 1;
}

/** With none configured, the built-in cluster counts only for someone who has a cluster at all. */
function namesInUse(environments: Environments): string[] {
  const hasCluster =
    process.env.KUBECONFIG || process.env.KUBERNETES_SERVICE_HOST || kubeconfigFiles().some(existsSync);
  const implied = environments.configured.length === 0 && hasCluster ? ["kubernetes"] : [];
  return [...new Set([environments.defaultName, ...environments.configured, ...implied])];
}

async function examine(name: string, environments: Environments): Promise<Finding[]> {
  try {
    return await (await environments.runner(name)).diagnose();
  } catch (error) {
    return [{ level: "error", message: errorText(error) }];
  }
}

function formatFinding({ level, message, remedy }: Finding): string {
  return `  ${level.padEnd(8)}${message}${remedy ? `\n${" ".repeat(10)}${remedy}` : ""}`;
}
