import type { Node } from "../../snapshot/node.ts";
import type { Pod } from "../../snapshot/pod.ts";

/** What a process can tell of where it runs. */
export interface OwnHost {
  /** A host name, which in a Pod is the Pod's name, and the name of its node where that is given. */
  names: string[];
  addresses: string[];
  machineId?: string;
  bootId?: string;
}

/** Kubernetes cuts a Pod's name to this for its host name. */
const LONGEST_HOST_NAME = 63;

export function isOwnPod({ names }: OwnHost, { key }: Pod): boolean {
  const start = key.indexOf("/") + 1;
  return names.some(
    (name) =>
      key.startsWith(name, start) &&
      (key.length - start === name.length || name.length >= LONGEST_HOST_NAME - 1),
  );
}

export function isOwnNode(
  own: OwnHost,
  { name, addresses, boot }: Pick<Node, "name" | "addresses" | "boot">,
): boolean {
  const [machineId, bootId] = boot.split("/");
  const isKnown = (known: string): boolean =>
    own.addresses.includes(known) || own.names.some((ours) => isSameHost(ours, known));
  // A container has its host's boot id and no machine id. Two machine ids on one kernel are two systems, as in kind.
  return (
    [name, ...addresses].some(isKnown) ||
    (own.bootId !== undefined && bootId === own.bootId && (own.machineId ?? machineId) === machineId)
  );
}

/** Either may lack the domain. */
function isSameHost(one: string, other: string): boolean {
  const [a, b] = [`${one.toLowerCase()}.`, `${other.toLowerCase()}.`];
  return a.startsWith(b) || b.startsWith(a);
}
