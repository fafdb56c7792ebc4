// Joins a physical machine with its Node and its record, and says what condition it is in.
import type { PhysicalMachine } from "../../../contracts/provider.ts";
import type { GroupSpec } from "../../group-schema.ts";
import type { Member, Template } from "../../planner/situation.ts";
import { isDown } from "../../snapshot/drain-mark.ts";
import type { Node } from "../../snapshot/node.ts";
import type { PowerRecord } from "../../snapshot/power-record.ts";
import { type Resources, raiseTo, resourcesOf } from "../../snapshot/resources.ts";
import { HOSTNAME, labelsOf } from "../../snapshot/selectors.ts";
import type { Memory } from "../memory.ts";
import type { Observation } from "../observation.ts";
import { isPassingTaint, lackOf } from "../readiness.ts";
import type { Roster } from "../roster.ts";

const DEFAULT_PODS = 110;
const UNREACHABLE_TAINT = "node.kubernetes.io/unreachable";
/** How long a machine that was told to start may still read as off. */
export const POWER_ON_MS = 120_000;

export interface Listed {
  machine: PhysicalMachine;
  node: Node | undefined;
  record: PowerRecord;
  /** `unknown` where the reading is in doubt, or older than the Node's phase. */
  power: PhysicalMachine["power"];
  /** What it is like in service. */
  template: Template | undefined;
  lack: ReturnType<typeof lackOf>;
  /** It was started less than the provision time ago. */
  isYoung: boolean;
  condition: Member["condition"];
}

type Facts = Pick<Observation, "now" | "settings" | "snapshot">;

export function listMachines(facts: Facts, { records }: Memory, { provided, spec }: Roster): Listed[] {
  return (provided?.machines ?? []).map((machine) =>
    listedOf(facts, machine, records.get(machine.name), spec),
  );
}

/** `remembered` is its record from when it had no Node. */
export function listedOf(
  facts: Facts,
  machine: PhysicalMachine,
  remembered?: PowerRecord,
  spec?: GroupSpec,
): Listed {
  const { now, settings, snapshot } = facts;
  const node = snapshot.nodes.get(machine.name);
  const mark = node?.drain;
  const starts = [...(remembered?.starts ?? []), ...(node?.power?.starts ?? [])].sort((a, b) => a - b);
  const record = { starts, hold: (node ? node.power : remembered)?.hold };
  const isOutdated = isDown(mark) && machine.readAt < (mark?.since ?? 0);
  const power = machine.trouble || isOutdated ? "unknown" : machine.power;
  const declared = resourcesOf({ ...spec?.template.allocatable, ...machine.template?.resources });
  const promised = mark ? (mark.devices ?? {}) : declared;
  const isCutOff = node?.taints.some(({ key }) => key === UNREACHABLE_TAINT);
  const lack = !node || isCutOff ? "readiness" : lackOf(node, promised, settings);
  const age = now - (starts.at(-1) ?? -Infinity);
  const isYoung = Math.min(age, now - (node?.createdAt ?? -Infinity)) < settings.maxNodeProvisionTime;

  const conditionOf = (): Member["condition"] => {
    if (mark?.phase === "removed") return "gone";
    if (mark?.phase === "off") return power === "on" ? "starting" : "gone";
    if (isDown(mark)) return isYoung ? "starting" : "gone";
    // A Ready Node is believed over a BMC, whose address may be wrong.
    if (lack === undefined || (lack === "device" && !isYoung)) return "ready";
    if ((power === "off" && age >= POWER_ON_MS) || (!node && record.hold)) return "gone";
    if (isYoung) return "starting";
    return node ? "unready" : "gone";
  };
  const template = node ? templateOfNode(facts, node, promised) : declaredTemplate(machine, declared, spec);
  return { machine, node, record, power, template, lack, isYoung, condition: conditionOf() };
}

function templateOfNode({ settings, snapshot }: Facts, node: Node, promised: Resources): Template {
  const devices = Object.fromEntries(Object.entries(promised).filter(([name]) => name.includes("/")));
  return {
    allocatable: raiseTo({ ...node.allocatable }, devices),
    capacity: raiseTo({ ...node.capacity }, devices),
    labels: node.labels,
    zoneLabels: {},
    taints: node.taints.filter((taint) => !isPassingTaint(taint, settings)),
    attachLimits: snapshot.attachLimits.get(node.name) ?? {},
    reserved: {},
  };
}

function declaredTemplate(
  { name, template }: PhysicalMachine,
  resources: Resources,
  spec: GroupSpec | undefined,
): Template | undefined {
  if (!resources.cpu || !resources.memory) return undefined;
  const usual = { "kubernetes.io/os": "linux", [HOSTNAME]: name };
  return {
    allocatable: { pods: DEFAULT_PODS, ...resources },
    capacity: resources,
    labels: labelsOf(usual, spec?.template.labels, template?.labels, spec?.selector),
    zoneLabels: {},
    taints: [...(spec?.template.taints ?? []), ...(template?.taints ?? [])],
    attachLimits: spec?.template.attachLimits ?? {},
    reserved: {},
  };
}
