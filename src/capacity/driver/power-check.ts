import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import type { PhysicalMachine } from "../../contracts/provider.ts";
import { isLingering } from "../controller/drains.ts";
import { Guards } from "../controller/power/guards.ts";
import type { OwnHost } from "../controller/power/own-host.ts";
import { isResident } from "../snapshot/pod.ts";
import { describeHold, holdOf } from "../snapshot/power-record.ts";
import { readCluster } from "./view.ts";

/** The last look before a power-off, from fresh reads. Gives what forbids it. */
export async function checkPowerOff(
  client: KubernetesClient,
  machine: PhysicalMachine,
  ownHost: OwnHost,
): Promise<string | undefined> {
  const snapshot = await readCluster(client, ["nodes", "pods", "volumes"], machine.name);
  const node = snapshot.nodes.get(machine.name);
  const hold = holdOf(node?.power, Date.now());
  const busy = [...snapshot.pods.values()].find(
    (pod) => !isResident(pod) && (!pod.terminating || isLingering(pod, Date.now())),
  );
  if (busy) return `${busy.key} has landed on it`;
  if (hold?.power === "on") return describeHold(hold);
  if (node?.drain?.cordoned && !node.cordoned) return "someone has uncordoned it";
  return new Guards(snapshot, ownHost).whyNeverOff(machine);
}
