import * as z from "zod";
import {
  filledText,
  mapping,
  positiveDuration,
  type Reader,
  readBy,
  webAddress,
} from "../../formats/fields.ts";

/** Tags that a group must all have. With no `value`, any will do. */
export type TagSpec = { key: string; value?: string }[];

const readTagSpec: Reader<TagSpec> = (typed) => {
  if (typed.startsWith("asg:tag=")) return { error: "leave out the `asg:tag=` at the start" };
  const tags = typed.split(",").map((part) => {
    const [key = "", ...rest] = part.split("=");
    return { key: key.trim(), value: rest.join("=").trim() || undefined };
  });
  if (tags.every(({ key }) => key !== "")) return { value: tags };
  return { error: `"${typed}" has a tag with no key; write it like KEY1,KEY2=VALUE` };
};

export const options = mapping({
  region: filledText.optional(),
  endpoint: webAddress.optional(),
  clusterName: filledText.optional(),
  discover: z
    .preprocess((value) => (typeof value === "string" ? [value] : value), z.array(readBy(readTagSpec)))
    .optional(),
  /** For one call, with its retries. */
  timeout: positiveDuration.prefault("15s"),
}).transform(({ discover, ...rest }) => ({ ...rest, discover: discover ?? usualSpecs(rest.clusterName) }));

function usualSpecs(clusterName: string | undefined): TagSpec[] {
  if (clusterName === undefined) return [];
  return [["enabled", clusterName].map((name) => ({ key: `k8s.io/cluster-autoscaler/${name}` }))];
}

export type Options = z.output<typeof options>;
