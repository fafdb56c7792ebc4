// What a job may write under `platform.kubernetes`, and an environment under `defaults`.
import { posix } from "node:path";
import * as z from "zod";
import { filledText, flag, mapping, readBy, readBytes, wholeNumber } from "../../formats/fields.ts";
import { affinity, labelMap, toleration } from "./scheduling-schema.ts";

export const OWN_DIRECTORY = "/ebbtide";
export const WORKSPACE = `${OWN_DIRECTORY}/work`;

const isPlain = (path: string): boolean => !path.split("/").includes("..");

export const absolutePath = filledText
  .refine((path) => path.startsWith("/") && isPlain(path), "write a path that starts with / and holds no ..")
  .transform((path) => posix.resolve(path));

const sources = {
  emptyDir: mapping({
    medium: z.enum(["Memory"]).optional(),
    sizeLimit: readBy(readBytes).optional(),
  }).nullish(),
  persistentVolumeClaim: mapping({ claimName: filledText }).optional(),
  configMap: mapping({ name: filledText }).optional(),
  secret: mapping({ secretName: filledText }).optional(),
  hostPath: mapping({ path: absolutePath, type: filledText.optional() }).optional(),
};

const volume = mapping({
  mountPath: absolutePath.refine(
    (path) => !`${path}/`.startsWith(`${OWN_DIRECTORY}/`),
    `${OWN_DIRECTORY} is Ebbtide's own`,
  ),
  subPath: filledText
    .refine((path) => isPlain(path) && !path.startsWith("/"), "write a relative path with no ..")
    .optional(),
  readOnly: flag.optional(),
  ...sources,
}).refine(
  (written) => Object.keys(sources).filter((source) => source in written).length === 1,
  `a volume has exactly one of: ${Object.keys(sources).join(", ")}`,
);

const id = wholeNumber(0, 2 ** 31 - 1).optional();

export const podFields = {
  nodeSelector: labelMap.optional(),
  tolerations: z.array(toleration).optional(),
  affinity: affinity.optional(),
  volumes: z.array(volume).optional().describe("Each is a mountPath and one source."),
  scratchVolume: flag.optional().describe("Always put the working directory on an emptyDir volume."),
  imagePullSecrets: z.array(filledText).optional(),
  imagePullPolicy: z.enum(["Always", "IfNotPresent", "Never"]).optional(),
  serviceAccount: filledText.optional(),
  mountServiceAccountToken: flag.optional().describe("Default: false."),
  priorityClass: filledText.optional(),
  runtimeClass: filledText.optional(),
  labels: labelMap.optional(),
  annotations: labelMap.optional(),
  runAsUser: id,
  runAsGroup: id,
  fsGroup: id,
  privileged: flag.optional(),
  hostNetwork: flag.optional(),
};

export const jobSettings = mapping(podFields);

export type PodSettings = z.output<typeof jobSettings>;

/** Maps and lists add to the defaults; anything else replaces its default. */
export function withDefaults(defaults: PodSettings, own: PodSettings): PodSettings {
  const volumes = [...(defaults.volumes ?? []), ...(own.volumes ?? [])];
  return {
    ...defaults,
    ...own,
    nodeSelector: { ...defaults.nodeSelector, ...own.nodeSelector },
    labels: { ...defaults.labels, ...own.labels },
    annotations: { ...defaults.annotations, ...own.annotations },
    tolerations: [...(defaults.tolerations ?? []), ...(own.tolerations ?? [])],
    imagePullSecrets: [...new Set([...(defaults.imagePullSecrets ?? []), ...(own.imagePullSecrets ?? [])])],
    volumes: [...new Map(volumes.map((mounted) => [mounted.mountPath, mounted])).values()],
  };
}
