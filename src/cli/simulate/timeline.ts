import { type Cell, csvLines } from "../../formats/csv/writing.ts";
import { formatTime } from "../../formats/time.ts";
import type { Moment } from "../../simulation/replay.ts";
import { type Scenario, timeOf } from "../../simulation/scenario/scenario.ts";
import type { OutputFile } from "./output-file.ts";

const ROWS_AT_ONCE = 1000;
const STATES = { off: "off", booting: "boot", on: undefined, stopping: undefined };

/** Writes a row for each moment that it is shown. */
export function timelineIn(file: OutputFile, scenario: Scenario): (moment: Moment) => void {
  const rows: Cell[][] = [["time", "load", "served", ...scenario.nodes.map(({ name }) => name)]];
  return ({ tick, load, served, machines }) => {
    const nodes = machines.map(({ state, cores }) => STATES[state] ?? cores);
    rows.push([formatTime(timeOf(scenario, tick)), load, served, ...nodes]);
    if (rows.length >= ROWS_AT_ONCE || tick === scenario.ticks - 1) file.write(csvLines(rows.splice(0)));
  };
}
