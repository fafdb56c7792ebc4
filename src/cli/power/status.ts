import { Guards } from "../../capacity/controller/power/guards.ts";
import { Hardware } from "../../capacity/controller/power/hardware.ts";
import { listedOf } from "../../capacity/controller/power/listed.ts";
import { startsOfDay } from "../../capacity/snapshot/power-record.ts";
import { emptySnapshot, type Snapshot } from "../../capacity/snapshot/snapshot.ts";
import type { Columns } from "../client/table.ts";
import type { Surroundings } from "./operator.ts";

/** What only the cluster can tell is null without it. */
interface Status {
  node: string;
  group: string;
  rack: string | null;
  power: string;
  uuid: string | null;
  identity: "confirmed" | "matches" | "unproven" | null;
  /** Its Node's phase, else `ready`, `starting`, `unready` or `absent`. */
  state: string | null;
  starts: number | null;
  note: string | null;
}

export const STATUS_COLUMNS: Columns<Status> = {
  NODE: ({ node }) => node,
  GROUP: ({ group }) => group,
  RACK: ({ rack }) => rack,
  POWER: ({ power }) => power,
  STATE: ({ state }) => state,
  STARTS: ({ starts }) => starts,
  UUID: ({ uuid }) => uuid,
  IDENTITY: ({ identity }) => identity,
  NOTE: ({ note }) => note,
};

export function statusOf(
  { fleet, settings, ownHost }: Surroundings,
  snapshot: Snapshot | undefined,
): Status[] {
  const facts = { now: Date.now(), settings, ownHost, snapshot: snapshot ?? emptySnapshot() };
  const all = (fleet.groups ?? []).flatMap(({ name, machines = [] }) =>
    machines.map((machine) => ({ group: name, ...listedOf(facts, machine) })),
  );
  const [hardware, guards] = [new Hardware(facts, all), new Guards(facts.snapshot, ownHost)];
  return all.map((listed): Status => {
    const { group, machine, node, condition, record } = listed;
    const { name, rack, power, uuid = null, isConfirmed, trouble = null } = machine;
    const known = { node: name, group, rack: rack?.name ?? null, power, uuid };
    if (!snapshot)
      return {
        ...known,
        identity: isConfirmed ? "confirmed" : null,
        state: null,
        starts: null,
        note: trouble,
      };
    return {
      ...known,
      identity: guards.whyUnproven(machine) ? "unproven" : isConfirmed ? "confirmed" : "matches",
      state: node ? (node.drain?.phase ?? (condition === "gone" ? "unready" : condition)) : "absent",
      starts: startsOfDay(record, facts.now).length,
      note: hardware.memberOf(listed)?.stays ?? null,
    };
  });
}
