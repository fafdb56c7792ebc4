import * as z from "zod";
import { addressFields } from "../../clients/docker/address.ts";
import {
  filledText,
  flag,
  mapping,
  namedEntries,
  positiveDuration,
  readBy,
  readBytes,
  section,
} from "../../formats/fields.ts";

const jobFields = {
  pull: z
    .enum(["missing", "always", "never"])
    .optional()
    .describe("When to pull an image. Default: missing."),
  user: filledText.optional().describe("Such as 1000:1000. Default: the image's."),
};

export const jobSettings = mapping(jobFields);

export const options = mapping({
  ...addressFields,
  registries: section(namedEntries(z.string(), mapping({ user: filledText, password: filledText }))),
  defaults: section(mapping({ image: filledText.optional(), ...jobFields })),
  network: filledText.optional(),
  volumes: z
    .array(
      filledText.refine((bind) => /^[^:]+:\/[^:]+(:[\w,]+)?$/.test(bind), "write it like /srv/data:/data:ro"),
    )
    .default([]),
  privileged: flag.default(false),
  pullTimeout: positiveDuration.prefault("45s"),
  maxOutput: readBy(readBytes).prefault("2Gi"),
})
  .refine(({ certFile, keyFile }) => (certFile === undefined) === (keyFile === undefined), {
    path: ["certFile"],
    error: "give both `certFile` and `keyFile`, or neither",
  })
  .refine(({ host = "", caFile, certFile }) => /^tcp:/i.test(host) || (caFile ?? certFile) === undefined, {
    path: ["host"],
    error: "certificates go with a host like tcp://host:2376",
  });

export type Options = z.output<typeof options>;

/** Stored with a job, so its shape is a format. */
export type Template = Options["defaults"];
