import * as z from "zod";
import { checkAccess } from "../../clients/http/access.ts";
import { checkConnection, connectionFields } from "../../clients/kubernetes/connection.ts";
import { prometheusFields } from "../../clients/prometheus/client.ts";
import {
  filledText,
  flag,
  mapping,
  positiveDuration,
  readBy,
  readBytes,
  readCores,
  section,
} from "../../formats/fields.ts";
import { labelMap } from "./scheduling-schema.ts";
import { absolutePath, podFields } from "./settings.ts";

/** All, none, or those listed. */
const names = z.union([z.array(filledText), flag]);

const allow = mapping({
  nodeSelector: flag.default(true),
  tolerations: flag.default(true),
  affinity: flag.default(true),
  volumes: flag.default(true),
  /** Default: true, unless `defaults` sets a user. */
  runAs: flag.optional(),
  imagePullPolicy: flag.default(true),
  gpu: flag.default(true),
  claims: names.default(true),
  configMaps: names.default(true),
  // Each of the rest reaches past the job: to the node, to others' data, or to others' traffic and room.
  secrets: names.default(false),
  serviceAccounts: names.default(false),
  hostPaths: z.array(absolutePath).default([]),
  privileged: flag.default(false),
  hostNetwork: flag.default(false),
  priorityClasses: names.default(false),
  runtimeClasses: names.default(false),
  labels: names.default(false),
  annotations: names.default(false),
});

const [cores, bytes] = [readBy(readCores).optional(), readBy(readBytes).optional()];
const resources = mapping({
  cpu: cores,
  memory: bytes,
  disk: bytes,
  limits: section(mapping({ cpu: cores, memory: bytes })),
});

const prometheus = mapping({
  ...prometheusFields,
  /** Picks this cluster's series, where one Prometheus holds several clusters. */
  labels: labelMap
    .refine(
      (labels) => Object.keys(labels).every((name) => /^[A-Za-z_]\w*$/.test(name)),
      "a label's name is letters, digits and _",
    )
    .optional(),
}).superRefine(checkAccess);

export const options = mapping({
  ...connectionFields,
  namespace: filledText
    .pipe(z.string().regex(/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/, "this is not a namespace's name"))
    .optional(),
  defaults: section(mapping({ image: filledText.optional(), resources: section(resources), ...podFields })),
  allow: section(allow),
  podSecurity: z.enum(["restricted"]).optional(),
  gpuResource: filledText.default("nvidia.com/gpu"),
  pullTimeout: positiveDuration.prefault("45s"),
  lostAfter: positiveDuration.prefault("5m"),
  /** The kubelets' `containerLogMonitorInterval`. */
  logMonitorInterval: positiveDuration.prefault("10s"),
  metricsServer: flag.default(false),
  prometheus: prometheus.optional(),
})
  .superRefine(checkConnection)
  .refine((chosen) => !chosen.metricsServer || !chosen.prometheus, {
    path: ["metricsServer"],
    error: "choose this or `prometheus`, not both",
  });

export type Options = z.output<typeof options>;
