import type { V1ConfigMap } from "@kubernetes/client-node";
import { parse } from "yaml";
import * as z from "zod";
import { corePath, type KubernetesClient } from "../../clients/kubernetes/client.ts";
import { watchObjects } from "../../clients/kubernetes/watch.ts";
import { text } from "../../formats/fields.ts";
import { errorText } from "../../formats/thrown.ts";
import type { Priorities } from "../planner/situation.ts";

export const PRIORITY_MAP = "cluster-autoscaler-priority-expander";

const written = z.record(z.string().regex(/^-?\d+$/), z.array(text));

export interface PriorityMap {
  priorities?: Priorities;
  /** Why it filters nothing. */
  warning?: string;
}

export function readPriorities(map: V1ConfigMap | undefined): PriorityMap {
  const fail = (cause: string): PriorityMap => ({
    warning: `the priority expander filters nothing: the ConfigMap ${PRIORITY_MAP} ${cause}`,
  });
  if (!map) return fail("does not exist");
  try {
    const { data } = written.safeParse(parse(map.data?.priorities ?? ""));
    if (!data) return fail("needs the key `priorities`, with a list of patterns for each number");
    return {
      priorities: Object.entries(data).map(([priority, all]) => ({
        priority: Number(priority),
        patterns: all.map(patternOf),
      })),
    };
  } catch (error) {
    return fail(`cannot be read: ${errorText(error)}`);
  }
}

/** Go writes the flag for ignoring case inside the pattern. */
function patternOf(source: string): RegExp {
  return source.startsWith("(?i)") ? new RegExp(source.slice(4), "i") : new RegExp(source);
}

export function watchPriorities(
  client: KubernetesClient,
  namespace: string,
  onChange: (map: PriorityMap) => void,
  signal: AbortSignal,
): Promise<void> {
  const target = {
    path: corePath(namespace, "configmaps"),
    query: { fieldSelector: `metadata.name=${PRIORITY_MAP}` },
    roundSeconds: 60,
  };
  let isKnown = false;
  return watchObjects<V1ConfigMap>(
    client,
    target,
    {
      replace: ([map]) => {
        isKnown = true;
        onChange(readPriorities(map));
      },
      update: (map, deleted) => onChange(readPriorities(deleted ? undefined : map)),
      interrupted: (cause) => {
        if (!isKnown) onChange({ warning: `the priority expander filters nothing: ${errorText(cause)}` });
      },
      resumed: () => undefined,
    },
    signal,
  );
}
