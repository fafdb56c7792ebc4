import type { V1ResourceRequirements } from "@kubernetes/client-node";
import type { Resources } from "../../contracts/attempt.ts";
import { bytesToQuantity } from "../../formats/quantity.ts";

/** A default never contradicts what the task sets: a default limit rises to its request, and the reverse. */
export function podResources(
  own: Resources,
  defaults: Resources,
  gpuResource: string,
): V1ResourceRequirements {
  const pair = (name: "cpu" | "memory"): [request?: number, limit?: number] => {
    const [ownLimit, defaultLimit, defaultRequest] = [
      own[`${name}Limit`],
      defaults[`${name}Limit`],
      defaults[name],
    ];
    const request = own[name] ?? (defaultRequest && Math.min(defaultRequest, ownLimit ?? Infinity));
    return [request, ownLimit ?? (defaultLimit && Math.max(defaultLimit, request ?? 0))];
  };
  const [cpu, cpuLimit] = pair("cpu");
  const [memory, memoryLimit = memory] = pair("memory");
  const disk = own.disk ?? defaults.disk;
  const millicores = (cores: number): string => `${Math.round(cores * 1000)}m`;
  return {
    requests: {
      ...(cpu && { cpu: millicores(cpu) }),
      ...(memory && { memory: bytesToQuantity(memory) }),
      ...(disk && { "ephemeral-storage": bytesToQuantity(disk) }),
    },
    limits: {
      ...(cpuLimit && { cpu: millicores(cpuLimit) }),
      ...(memoryLimit && { memory: bytesToQuantity(memoryLimit) }),
      ...(own.gpu && { [gpuResource]: String(own.gpu) }),
    },
  };
}
