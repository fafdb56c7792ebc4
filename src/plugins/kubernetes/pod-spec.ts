import { posix } from "node:path";
import type {
  V1Container,
  V1ObjectMeta,
  V1Pod,
  V1Probe,
  V1SecurityContext,
  V1Volume,
  V1VolumeMount,
} from "@kubernetes/client-node";
import type { AttemptSpec } from "../../contracts/attempt.ts";
import { labelValue } from "../../formats/label.ts";
import { buildProgram, type Program, seconds } from "../script/program.ts";
import { KEYS } from "../../contracts/pod-keys.ts";
import type { PodTemplate } from "./builder.ts";
import { CONTAINER, GATE, podName, secretName } from "./names.ts";
import type { Options } from "./options.ts";
import { withFavoured } from "./pod-affinity.ts";
import { literal, SECRET_FILES, splitEnv } from "./pod-env.ts";
import { podResources } from "./pod-resources.ts";
import { OWN_DIRECTORY, type PodSettings, WORKSPACE } from "./settings.ts";
import { sidecarOf } from "./sidecar.ts";

const UNPRIVILEGED_USER = 65532;
// For the script to write its report after the last grace period.
const MARGIN_SECONDS = 5;

export interface PodContext extends Pick<Options, "podSecurity" | "gpuResource"> {
  installation: string;
  /** Random for each try at creating the Pod. */
  token: string;
}

type Mount = { volume: Omit<V1Volume, "name"> } & Omit<V1VolumeMount, "name">;

/** An attempt's Pod, behind its gate, and the data of its Secret. */
export function buildPod(
  spec: AttemptSpec,
  context: PodContext,
): { pod: V1Pod; secretData: Record<string, string> } {
  const template = spec.template as PodTemplate;
  const { settings } = template;
  const name = podName(context.installation, spec.id, spec.names.job);
  const program = programOf(spec, context.token);
  const ownSecret = secretName(name, context.token);
  const env = splitEnv({ ...program.env, EBBTIDE_WORKSPACE: { type: "text", value: WORKSPACE } }, ownSecret);
  const asked: Mount[] = [
    ...(env.files.length > 0
      ? [
          {
            mountPath: SECRET_FILES,
            readOnly: true,
            volume: { projected: { sources: env.files, defaultMode: 0o444 } },
          },
        ]
      : []),
    ...(settings.volumes ?? []).map(toMount),
  ];
  const restricted = context.podSecurity === "restricted";
  const scratch = [OWN_DIRECTORY, WORKSPACE].map((mountPath) => ({ mountPath, volume: { emptyDir: {} } }));
  const mounts =
    asked.length > 0 || restricted || needsScratchVolume(spec, settings) ? [...scratch, ...asked] : [];
  const hardening: V1SecurityContext = restricted
    ? { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } }
    : {};
  const { graceSeconds, killAfterSeconds } = deadlinesOf(spec);

  const container: V1Container = {
    name: CONTAINER,
    image: spec.image ?? template.image,
    imagePullPolicy: settings.imagePullPolicy,
    command: program.command.map(literal),
    workingDir:
      "steps" in spec.work
        ? WORKSPACE
        : spec.workingDirectory && posix.resolve(WORKSPACE, spec.workingDirectory),
    env: env.variables,
    resources: podResources(spec.resources, template.resources, context.gpuResource),
    volumeMounts: mounts.map(({ volume: _volume, ...mount }, index) => ({
      name: `volume-${index}`,
      ...mount,
    })),
    securityContext: { ...hardening, privileged: settings.privileged },
    livenessProbe: killAfterSeconds === undefined ? undefined : killSwitch(killAfterSeconds),
  };
  const services = spec.services ?? [];
  const sidecars = services.map((service) =>
    sidecarOf(service, { ownSecret, template, gpuResource: context.gpuResource, securityContext: hardening }),
  );
  const pod: V1Pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, ...marksOf(spec, settings, context) },
    spec: {
      schedulingGates: [{ name: GATE }],
      restartPolicy: "Never",
      containers: [container],
      initContainers: sidecars.map((sidecar) => sidecar.container),
      hostAliases:
        services.length > 0
          ? [{ ip: "127.0.0.1", hostnames: services.map((service) => service.name) }]
          : undefined,
      volumes: mounts.map(({ volume }, index) => ({ name: `volume-${index}`, ...volume })),
      terminationGracePeriodSeconds: graceSeconds,
      // Ends what the probe cannot: a Pod that never gets its image, or that an injected sidecar keeps alive.
      activeDeadlineSeconds:
        killAfterSeconds && killAfterSeconds + graceSeconds + seconds(spec.startTimeoutMs),
      enableServiceLinks: false,
      automountServiceAccountToken: settings.mountServiceAccountToken ?? false,
      serviceAccountName: settings.serviceAccount,
      imagePullSecrets: settings.imagePullSecrets?.map((secret) => ({ name: secret })),
      nodeSelector: settings.nodeSelector,
      affinity: withFavoured(settings.affinity, spec.favouredNodes),
      tolerations: [
        ...(settings.tolerations ?? []),
        ...(spec.resources.gpu
          ? [{ key: context.gpuResource, operator: "Exists", effect: "NoSchedule" }]
          : []),
      ],
      priorityClassName: settings.priorityClass,
      runtimeClassName: settings.runtimeClass,
      hostNetwork: settings.hostNetwork,
      dnsPolicy: settings.hostNetwork ? "ClusterFirstWithHostNet" : undefined,
      securityContext: {
        runAsUser: settings.runAsUser ?? (restricted ? UNPRIVILEGED_USER : undefined),
        runAsGroup: settings.runAsGroup ?? (restricted ? UNPRIVILEGED_USER : undefined),
        fsGroup: settings.fsGroup,
        ...(restricted && { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } }),
      },
    },
  };
  const secretData = [env, ...sidecars].flatMap((part) => Object.entries(part.secretData));
  return { pod, secretData: Object.fromEntries(secretData) };
}

/** A Pod with any volume starts 300 ms later, so a plain job works in its container's own file system. */
function needsScratchVolume({ work, holds, resources }: AttemptSpec, settings: PodSettings): boolean {
  return (
    "command" in work || [holds, resources.disk, settings.runAsUser, settings.scratchVolume].some(Boolean)
  );
}

function programOf(spec: AttemptSpec, token: string): Program {
  if ("command" in spec.work) return { command: spec.work.command, env: spec.env };
  return buildProgram(spec, {
    platform: "container",
    token,
    directory: OWN_DIRECTORY,
    workspace: WORKSPACE,
    reportFile: "/dev/termination-log",
  });
}

/** The script keeps its own time, so for steps these only back it up. */
function deadlinesOf({ work, timeoutMs, gracePeriodMs, holds }: AttemptSpec): {
  graceSeconds: number;
  killAfterSeconds?: number;
} {
  const isCommand = "command" in work;
  const graceSeconds = isCommand ? seconds(gracePeriodMs) : 2 * seconds(gracePeriodMs) + MARGIN_SECONDS;
  // The kubelet counts from a start time that is cut to whole seconds.
  const extra = isCommand ? 1 : seconds(holds?.before) + graceSeconds + seconds(holds?.after);
  return { graceSeconds, killAfterSeconds: timeoutMs === undefined ? undefined : seconds(timeoutMs) + extra };
}

/** A probe that can only fail. Unlike activeDeadlineSeconds, its clock starts after the image is pulled. */
function killSwitch(afterSeconds: number): V1Probe {
  return {
    httpGet: { port: 1, path: "/timeout" },
    initialDelaySeconds: afterSeconds,
    periodSeconds: 1,
    failureThreshold: 1,
  };
}

function marksOf(
  { id, names, work }: AttemptSpec,
  settings: PodSettings,
  { installation, token }: PodContext,
): V1ObjectMeta {
  const identity = Object.entries({
    [KEYS.job]: names.job,
    [KEYS.run]: names.run,
    [KEYS.task]: names.task,
    [KEYS.installation]: installation,
  });
  const theirs = (marks: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(marks).filter(([key]) => !key.startsWith("ebbtide/")));
  return {
    labels: {
      ...theirs(settings.labels),
      ...Object.fromEntries(identity.map(([key, text]) => [key, labelValue(text)])),
      "app.kubernetes.io/managed-by": "ebbtide",
    },
    annotations: {
      "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
      "karpenter.sh/do-not-disrupt": "true",
      "kubectl.kubernetes.io/default-container": CONTAINER,
      ...theirs(settings.annotations),
      ...Object.fromEntries(identity),
      [KEYS.attempt]: id,
      [KEYS.token]: token,
      [KEYS.work]: "command" in work ? "command" : "steps",
    },
  };
}

function toMount({
  mountPath,
  subPath,
  readOnly,
  emptyDir,
  ...source
}: NonNullable<PodSettings["volumes"]>[number]): Mount {
  const scratch = { medium: emptyDir?.medium, sizeLimit: emptyDir?.sizeLimit?.toString() };
  return {
    mountPath,
    subPath,
    readOnly,
    volume: Object.keys(source).length > 0 ? source : { emptyDir: scratch },
  };
}
