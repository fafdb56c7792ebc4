import type { ExpectedDemand } from "../../contracts/demand.ts";
import { type Pod, readPod } from "../snapshot/pod.ts";

/** A Pod that stands for each of the expected ones. */
export function standInFor({ name, requests, nodeSelector, tolerations }: ExpectedDemand): Pod {
  const spec = { containers: [{ resources: { requests } }], nodeSelector, tolerations };
  return { ...(readPod({ metadata: { name, namespace: "(expected)" }, spec }) as Pod), key: name };
}
