// A small cluster and one pending Pod, for a scenario to fill in. Labels keep it apart from the other cases.
import { HOSTNAME, ZONE } from "../../../src/capacity/snapshot/selectors.ts";

/** Every object of the test has this label, with the name of its case. */
export const CASE = "agreement.test/case";
export const NAMESPACES = ["agreement-a", "agreement-b", "agreement-c"];
export const [HOME] = NAMESPACES;
export const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const DRIVER = "disk.agreement.test";
export const RUNTIME = "agreement-sandbox";
const CUT_OFF = -10;
const PRIORITIES = { expendable: CUT_OFF - 1, lowest: CUT_OFF, high: 100 };

const about = (name, labels) => ({ name, labels: { [CASE]: "all", ...labels } });

/** What all cases share. */
export const FIXTURES = [
  ...NAMESPACES.map((name, index) => ({
    kind: "Namespace",
    metadata: about(name, { team: index === 1 ? "blue" : "red" }),
  })),
  ...Object.entries(PRIORITIES).flatMap(([name, value]) => [
    { kind: "PriorityClass", metadata: about(`agreement-${name}`), value },
    { kind: "PriorityClass", metadata: about(`agreement-${name}-polite`), value, preemptionPolicy: "Never" },
  ]),
  {
    kind: "RuntimeClass",
    metadata: about(RUNTIME),
    handler: "sandbox",
    overhead: { podFixed: { cpu: "750m", memory: "768Mi" } },
  },
];

export function container(name, more = {}) {
  return { name, image: "registry.test/pause:1", ...more };
}

/**
 * A probe is held to a set of nodes by a resource that only they offer. A selector would not do, since it
 * changes the domains that a spread constraint counts.
 */
export function pinTo(nodes) {
  return `agreement.test/on-${nodes.map(({ index }) => index).join("-")}`;
}

export class Draft {
  /** Pods that have a node, or that wait for one beside the Pod in question. */
  others = [];
  /** Those of them that are deleted before the probes, and never finish dying. */
  lingering = [];
  /** A Pod for which the scheduler is making room. */
  nominee;
  daemonSets = [];
  /** Classes and volumes. */
  storage = [];
  claims = [];
  /** The first probe that succeeds binds a claim, so no other can follow it. */
  bindsClaims = false;

  /** Cases that run one after another use the same Nodes, which is far cheaper than making them anew. */
  constructor(name, slot, dice) {
    this.name = name;
    this.slot = slot;
    this.dice = dice;
    this.zones = ["a", "b", "c"].map((zone) => `${name}-${zone}`);
    this.nodes = dice.times(2, 3, (index) => this.#node(index));
    /** The node that the case's group would start. */
    this.fresh = this.#node(this.nodes.length);
    this.fresh.labels.pool = "fresh";
    this.all = [...this.nodes, this.fresh];
    this.pod = this.podOf("probe", { nodeSelector: { [CASE]: name } });
  }

  metadata(name, labels, namespace) {
    return { name: `${this.name}-${name}`, namespace, labels: { [CASE]: this.name, ...labels } };
  }

  podOf(name, spec, labels, namespace = HOME) {
    return {
      kind: "Pod",
      metadata: this.metadata(name, labels, namespace),
      spec: {
        containers: [container("main")],
        automountServiceAccountToken: false,
        terminationGracePeriodSeconds: 0,
        ...spec,
      },
    };
  }

  /** Adds a Pod that is on a node already. */
  resident(spec, labels, namespace, node = this.dice.pick(...this.nodes)) {
    const placed = { nodeName: node.name, tolerations: [{ operator: "Exists" }], ...spec };
    const pod = this.podOf(`other-${this.others.length}`, placed, labels, namespace);
    this.others.push(pod);
    return pod;
  }

  /** Adds a DaemonSet that can only run on the new node. */
  daemonSet(spec, labels) {
    const name = `daemon-${this.daemonSets.length}`;
    const nodeSelector = { [CASE]: this.name, pool: "fresh", ...spec.nodeSelector };
    const pod = this.podOf(name, { ...spec, nodeSelector }, { daemon: name, ...labels });
    const template = { metadata: { labels: pod.metadata.labels }, spec: pod.spec };
    this.daemonSets.push({
      kind: "DaemonSet",
      metadata: pod.metadata,
      spec: { selector: { matchLabels: { [CASE]: this.name, daemon: name } }, template },
    });
  }

  allocatableOf(node) {
    const sets = this.nodes.reduce((found, next) => found.flatMap((set) => [set, [...set, next]]), [[]]);
    const pins = [...sets, [this.fresh]]
      .filter((set) => set.includes(node))
      .map((set) => [pinTo(set), "100"]);
    return { ...node.allocatable, ...Object.fromEntries(pins) };
  }

  objectsOf(node) {
    const { name, labels, taints, cordoned, attachLimit } = node;
    const allocatable = this.allocatableOf(node);
    const drivers = [{ name: DRIVER, nodeID: name, allocatable: { count: attachLimit } }];
    return [
      ...(attachLimit
        ? [{ kind: "CSINode", metadata: about(name, { [CASE]: this.name }), spec: { drivers } }]
        : []),
      {
        kind: "Node",
        metadata: { name, labels: { ...labels, [HOSTNAME]: name } },
        spec: { taints, unschedulable: cordoned },
        status: { allocatable, capacity: allocatable, conditions: [{ type: "Ready", status: "True" }] },
      },
    ];
  }

  #node(index) {
    return {
      index,
      name: `agreement-${this.slot}-n${index}`,
      labels: { [CASE]: this.name, [ZONE]: this.dice.pick(...this.zones) },
      taints: [],
      allocatable: { cpu: "4", memory: "4Gi", pods: "110" },
    };
  }
}
