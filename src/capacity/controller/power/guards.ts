// What forbids a power-off, whoever asks for it. The plan, the driver's last look and `ebbtide power` all go by this.
import { UuidIndex } from "../../../clients/bmc/uuid-index.ts";
import type { PhysicalMachine } from "../../../contracts/provider.ts";
import { remember } from "../../../formats/maps.ts";
import type { Node } from "../../snapshot/node.ts";
import { HOSTNAME, meetsAny } from "../../snapshot/selectors.ts";
import type { Snapshot } from "../../snapshot/snapshot.ts";
import type { Volume } from "../../snapshot/storage.ts";
import { isOwnNode, isOwnPod, type OwnHost } from "./own-host.ts";

const CONTROL_PLANE_ROLE =
  /^node(-role)?\.kubernetes\.io\/(control-plane|(microk8s-)?controlplane|master|etcd)$/;
const CONTROL_PLANE_POD = /^kube-system\/(kube-apiserver|etcd)-/;
const CONTROL_PLANE = "it is a control-plane node";
const OWN = "Ebbtide itself runs on it";

export class Guards {
  readonly #snapshot: Snapshot;
  readonly #own: OwnHost | undefined;
  readonly #byUuid: UuidIndex<Node>;
  /** What each node's Pods say against a power-off. */
  readonly #hosted = new Map<string, string>();
  /** The local volumes that name no node, by the node whose Pod uses them. */
  readonly #mounted = new Map<string, Volume>();
  /** The volumes in use that only some nodes can reach, by each value that their affinity names. */
  readonly #naming = new Map<string, Volume[]>();
  readonly #local: Volume[] = [];

  constructor(snapshot: Snapshot, own: OwnHost | undefined) {
    this.#snapshot = snapshot;
    this.#own = own;
    this.#byUuid = new UuidIndex(snapshot.nodes.values(), ({ systemUuid }) => systemUuid);
    const loose = new Map<string, Volume>();
    for (const volume of snapshot.volumes.values()) {
      if (volume.claim === undefined) continue;
      if (volume.isLocal && volume.affinity.length === 0) loose.set(volume.claim, volume);
      else if (volume.isLocal) this.#local.push(volume);
      else for (const value of valuesIn(volume)) remember(this.#naming, value, () => []).push(volume);
    }
    for (const pod of snapshot.pods.values()) {
      if (pod.nodeName === undefined) continue;
      if (own && isOwnPod(own, pod)) this.#hosted.set(pod.nodeName, OWN);
      if (pod.traits.mirror && CONTROL_PLANE_POD.test(pod.key)) this.#hosted.set(pod.nodeName, CONTROL_PLANE);
      for (const claim of pod.claims) {
        const volume = loose.get(claim);
        if (volume) this.#mounted.set(pod.nodeName, volume);
      }
    }
  }

  whyNeverOff(machine: PhysicalMachine): string | undefined {
    const node = this.#snapshot.nodes.get(machine.name);
    const [hosted, own] = [this.#hosted.get(machine.name), this.#own];
    if (node && [...Object.keys(node.labels), ...node.taints.map(({ key }) => key)].some(isControlPlaneRole))
      return CONTROL_PLANE;
    if (own && isOwnNode(own, node ?? { name: machine.name, addresses: [], boot: "" })) return OWN;
    const volume = node && !machine.rules.allowLocalVolumes ? this.#volumeOn(node) : undefined;
    const holding = volume && `it holds the local volume ${volume.name}, and allowLocalVolumes is not set`;
    return hosted ?? this.whyUnproven(machine) ?? holding;
  }

  /** Why it is not certain that the BMC belongs to this Node. */
  whyUnproven({ name, trouble, uuid, isConfirmed }: PhysicalMachine): string | undefined {
    if (trouble) return trouble;
    if (uuid === undefined) return "its BMC tells no UUID, so it may be another machine's";
    const holders = this.#byUuid.find(uuid);
    const other = holders.find((holder) => holder.name !== name);
    if (other) return `its BMC has the UUID of the Node ${other.name}, ${uuid}; check the BMC's address`;
    if (isConfirmed || holders.length > 0) return undefined;
    const own = this.#snapshot.nodes.get(name)?.systemUuid;
    const unlike = own ? `its Node has ${own}` : "no Node tells its systemUUID";
    return `its BMC has the UUID ${uuid}, but ${unlike}; check the BMC's address, and if that is right, confirm this with \`uuid\``;
  }

  /** A CSI driver's local volume is known by an affinity that names the node. */
  #volumeOn(node: Node): Volume | undefined {
    const named = [node.name, node.labels[HOSTNAME] ?? ""].flatMap((name) => this.#naming.get(name) ?? []);
    const isHere = ({ affinity }: Volume): boolean => affinity.every((terms) => meetsAny(terms, node));
    return this.#mounted.get(node.name) ?? named.find(isHere) ?? this.#local.find(isHere);
  }
}

function isControlPlaneRole(key: string): boolean {
  return CONTROL_PLANE_ROLE.test(key);
}

function valuesIn({ affinity }: Volume): string[] {
  return affinity
    .flat()
    .flatMap(({ matchExpressions, matchFields }) => [...(matchExpressions ?? []), ...(matchFields ?? [])])
    .flatMap(({ values }) => values ?? []);
}
