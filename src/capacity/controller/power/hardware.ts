// What the planner may do with each physical machine, and why not.
import { formatDuration } from "../../../formats/duration.ts";
import { remember } from "../../../formats/maps.ts";
import type { Member, Sleeper } from "../../planner/situation.ts";
import { describeHold, holdOf, startsOfDay } from "../../snapshot/power-record.ts";
import type { Observation } from "../observation.ts";
import type { Outlook } from "../templates.ts";
import { curveFor, meanWattsOf, peakWattsOf } from "./draw.ts";
import { Guards } from "./guards.ts";
import type { Listed } from "./listed.ts";
import { whyStuck } from "./switching.ts";
import { startsLeft } from "./wear.ts";

const OUT_OF_SERVICE_TAINT = "node.kubernetes.io/out-of-service";
const CORDONED = "someone has cordoned it";

type Facts = Pick<Observation, "now" | "settings" | "snapshot" | "ownHost" | "curveOf">;

export class Hardware {
  readonly #observation: Facts;
  readonly #racks = new Map<string, NonNullable<Sleeper["rack"]>>();
  #made: Guards | undefined;

  constructor(observation: Facts, all: readonly Listed[]) {
    this.#observation = observation;
    for (const { machine, power, condition } of all) {
      if (!machine.rack) continue;
      const { name, maxWatts = Infinity } = machine.rack;
      const rack = remember(this.#racks, name, () => ({ name, maxWatts, watts: 0 }));
      rack.maxWatts = Math.min(rack.maxWatts, maxWatts);
      if (power !== "off" || condition !== "gone") rack.watts += peakWattsOf(machine, observation.curveOf);
    }
  }

  get #guards(): Guards {
    return (this.#made ??= new Guards(this.#observation.snapshot, this.#observation.ownHost));
  }

  memberOf(listed: Listed): Member["physical"] {
    const stays = listed.condition === "gone" ? this.#whatBecameOf(listed) : this.#whyStayOn(listed);
    return { template: listed.template, ...this.#drawOf(listed), stays };
  }

  sleepersAmong(group: readonly Listed[]): Sleeper[] {
    return group
      .filter(({ node, condition }) => !node || condition === "gone")
      .map((listed) => ({
        name: listed.machine.name,
        template: listed.template,
        isLastStart: startsLeft(listed, this.#observation.now) === 1,
        isComing: listed.condition === "starting",
        obstacle: this.#whyStayOff(listed),
        ...this.#drawOf(listed),
        peakWatts: peakWattsOf(listed.machine, this.#observation.curveOf),
        rack: this.#racks.get(listed.machine.rack?.name ?? ""),
      }));
  }

  /** Unlike machines have no template in common. */
  outlookOf(group: readonly Listed[]): Outlook {
    const warnings = group.flatMap((listed) => {
      const { machine, node } = listed;
      const doubt = node ? this.#guards.whyUnproven(machine) : machine.trouble;
      const why = doubt ?? whyStuck(listed, this.#observation);
      return why ? `${machine.name}: ${why}` : [];
    });
    return { template: undefined, lesson: undefined, zones: [], warnings };
  }

  #drawOf({ machine, template }: Listed): Pick<Sleeper, "efficiency" | "watts" | "curve"> {
    const watts = meanWattsOf(machine, this.#observation.curveOf);
    const known = curveFor(machine, this.#observation.curveOf);
    const curve = known?.isGeneric ? undefined : known?.watts;
    return { watts, curve, efficiency: watts ? (template?.allocatable.cpu ?? 0) / 1000 / watts : 0 };
  }

  #whyStayOn(listed: Listed): string | undefined {
    const { now } = this.#observation;
    const { machine, node, record, power, condition } = listed;
    if (condition === "starting") return undefined;
    const never = this.#guards.whyNeverOff(machine);
    const hold = holdOf(record, now);
    if (never) return never;
    if (hold?.power === "on") return describeHold(hold);
    // Either may mean that a person is at work on it, or that it is cut off and busy.
    if (isSetAside(listed)) return CORDONED;
    if (condition === "unready") return "it is not ready, so it is left as it is for a person";
    if (power !== "on") return `its BMC says that its power is ${power}`;
    const { minOnTime } = machine.rules;
    if (now - Math.max(record.starts.at(-1) ?? 0, node?.readyChangedAt ?? 0) < minOnTime)
      return `it has been on for less than its minimum of ${formatDuration(minOnTime)}`;
    return this.#whyWorn(listed);
  }

  #whyStayOff(listed: Listed): string | undefined {
    const { now } = this.#observation;
    const { machine, node, record, power, template } = listed;
    const mark = node?.drain;
    const hold = holdOf(record, now);
    const doubt = machine.trouble ?? whyStuck(listed, this.#observation);
    if (doubt) return doubt;
    if (hold?.power === "off") return describeHold(hold);
    if (mark && mark.phase !== "off") return "it is shutting down";
    if (power !== "off" && !mark) return `its power is ${power}, and it has no Node`;
    if (!template) return "it has no Node, and no template with cpu and memory";
    if (node && !mark) return "someone else switched it off; `ebbtide power on` starts it";
    if (isSetAside(listed)) return CORDONED;
    const { minOffTime } = machine.rules;
    if (mark && now - mark.since < minOffTime)
      return `it has been off for less than its minimum of ${formatDuration(minOffTime)}`;
    if (power !== "off") return "its BMC has yet to confirm that it is off";
    return (node && this.#guards.whyUnproven(machine)) ?? this.#whyWorn(listed);
  }

  #whatBecameOf(listed: Listed): string {
    const obstacle = this.#whyStayOff(listed);
    if (listed.power !== "off") return obstacle ?? "its machine is off";
    return obstacle ? `its machine is off, and stays so: ${obstacle}` : "its machine is off";
  }

  #whyWorn({ machine, record }: Listed): string | undefined {
    const { length } = startsOfDay(record, this.#observation.now);
    return length >= machine.rules.maxStartsPerDay
      ? `it has had its ${length === 1 ? "start" : `${length} starts`} for these 24 hours`
      : undefined;
  }
}

function isSetAside({ node }: Listed): boolean {
  if (!node) return false;
  return (
    (node.cordoned && !node.drain?.cordoned) || node.taints.some(({ key }) => key === OUT_OF_SERVICE_TAINT)
  );
}
