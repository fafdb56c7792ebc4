import type { V1Container, V1Probe, V1SecurityContext } from "@kubernetes/client-node";
import type { Service } from "../../contracts/attempt.ts";
import type { PodTemplate } from "./builder.ts";
import { serviceContainer } from "./names.ts";
import { literal, splitEnv } from "./pod-env.ts";
import { podResources } from "./pod-resources.ts";

interface Surroundings {
  ownSecret: string;
  template: PodTemplate;
  gpuResource: string;
  securityContext: V1SecurityContext;
}

/** A service as a native sidecar, and what it adds to the attempt's Secret. */
export function sidecarOf(
  service: Service,
  { ownSecret, template, gpuResource, securityContext }: Surroundings,
): { container: V1Container; secretData: Record<string, string> } {
  // No variable's name has a dot, so these keys are not the job's.
  const { variables, secretData } = splitEnv(service.env ?? {}, ownSecret, `${service.name}.`);
  const container: V1Container = {
    name: serviceContainer(service.name),
    image: service.image,
    imagePullPolicy: template.settings.imagePullPolicy,
    restartPolicy: "Always",
    command: service.command?.map(literal),
    args: service.args?.map(literal),
    env: variables,
    // A namespace with a quota refuses a container that has none.
    resources: podResources(service.resources ?? {}, { ...template.resources, disk: undefined }, gpuResource),
    startupProbe: probeOf(service),
    securityContext,
  };
  return { container, secretData };
}

function probeOf({ ready, port }: Service): V1Probe | undefined {
  // The attempt's start deadline bounds the wait.
  const patience = { periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 2 ** 30 };
  if (ready) return { exec: { command: ready.map(literal) }, ...patience };
  return port === undefined ? undefined : { tcpSocket: { port }, ...patience };
}
