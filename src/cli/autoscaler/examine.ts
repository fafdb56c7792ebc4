import { checkRights } from "../../capacity/driver/rights.ts";
import type { Finding } from "../../contracts/env-runner.ts";
import { errorText } from "../../formats/thrown.ts";
import type { AutoscalerSpec } from "../../server/capacity-sections.ts";
import { openFleet } from "../../server/fleet.ts";
import type { Workbench } from "../workbench.ts";

export async function examineAutoscaler(
  spec: AutoscalerSpec,
  { host, environments }: Workbench,
): Promise<Finding[]> {
  const ofCluster = async (): Promise<Finding[]> => {
    const client = await environments.connect(spec.environment);
    return await checkRights(client, spec, spec.mode === "act").finally(() => client.close());
  };
  const ofProviders = async (): Promise<Finding[]> =>
    await (await openFleet(host, spec.providers, spec.groups)).diagnose();
  const asFinding = (error: unknown): Finding[] => [{ level: "error", message: errorText(error) }];
  return (await Promise.all([ofCluster().catch(asFinding), ofProviders().catch(asFinding)])).flat();
}
