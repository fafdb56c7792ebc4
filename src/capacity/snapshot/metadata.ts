import * as z from "zod";
import { words } from "./selectors.ts";

export const CLUSTER_AUTOSCALER = "cluster-autoscaler.kubernetes.io/";
export const DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";

const moment = z
  .string()
  .refine((text) => !Number.isNaN(Date.parse(text)), "this is not a time; write it like 2027-01-05T09:00:00Z")
  .nullish();

export const metadata = z.object({
  name: z.string().min(1, "this cannot be empty"),
  namespace: z.string().nullish(),
  uid: z.string().nullish(),
  labels: words,
  annotations: words,
  creationTimestamp: moment,
  deletionTimestamp: moment,
});

export const conditions = z
  .array(
    z.object({
      type: z.string(),
      status: z.union([z.string(), z.boolean().transform((value) => (value ? "True" : "False"))]),
      reason: z.string().nullish(),
      lastTransitionTime: moment,
    }),
  )
  .nullish();

export function timeOf(text: string | null | undefined): number | undefined {
  return text ? Date.parse(text) : undefined;
}

export function keyOf({ name, namespace }: { name: string; namespace?: string | null }): string {
  return `${namespace || "default"}/${name}`;
}

/** One that cannot be read counts as absent: a drain's taint is then another autoscaler's leftover, and is taken off. */
export function readAnnotation<T>(schema: z.ZodType<T>, text: string | undefined): T | undefined {
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
