// What one who knew the load would draw: at each tick the cheapest machines that carry it, with no boot to wait or pay for.
import { wattsAt } from "../contracts/power-curve.ts";
import { clamp } from "../energy/model/statistics.ts";
import { remember } from "../formats/maps.ts";
import { type NodeSpec, type Scenario, TICK_MS } from "./scenario/scenario.ts";
import { type Outcome, Tally } from "./tally.ts";

/** Curves are compared at so many even steps of use. */
const LEVELS = 20;
/** Sets whose cores differ by less than this part of all are taken as equally large. */
const SIZES = 500;
const MOST_SIZES = 5000;

/** Machines that share a load evenly. `watts` is the curve of the whole fleet, with the others off. */
interface Choice {
  cores: number;
  count: number;
  watts: number[];
}

export function optimumOf(scenario: Scenario): Outcome {
  const { nodes, services, minNodes, ticks, warmUpTicks } = scenario;
  const choices = choicesAmong(nodes, minNodes);
  const all = choices[0] as Choice;
  const cheapest = new Map<string, Choice>();
  const work = workOf(scenario);
  const tally = new Tally(scenario);
  let backlog = 0;
  for (let tick = 0; tick < ticks; tick++) {
    let [offered, room] = [0, 0];
    for (const { load, hpa } of services) {
      offered += load[tick] ?? 0;
      room += (load[tick] ?? 0) / hpa.target;
    }
    backlog += work[tick] ?? 0;
    const worked = Math.min(backlog, Math.max(0, all.cores - room));
    backlog -= worked;
    if (tick < warmUpTicks) continue;
    const served = Math.min(offered, all.cores);
    const use = served + worked;
    const choice = remember(cheapest, `${use} ${room + worked}`, () => choose(choices, use, room + worked));
    tally.add(tick, { watts: drawOf(choice, use), cores: choice.cores, offered, served, worked });
  }
  return tally.outcome("optimum");
}

function drawOf(choice: Choice, use: number): number {
  return wattsAt(choice, use && use / choice.cores);
}

function choose(largestFirst: readonly Choice[], use: number, room: number): Choice {
  let best = { choice: largestFirst[0] as Choice, watts: Infinity };
  for (const choice of largestFirst) {
    if (choice.cores < room) break;
    const watts = drawOf(choice, use);
    if (watts < best.watts) best = { choice, watts };
  }
  return best.choice;
}

/** For each size and each level of use, the set that draws least: a knapsack. Largest first. */
function choicesAmong(nodes: readonly NodeSpec[], minNodes: number): Choice[] {
  const levels = Array.from({ length: LEVELS + 1 }, (_, level) => level);
  const allOff = nodes.reduce((sum, { offWatts }) => sum + offWatts, 0);
  const total = nodes.reduce((sum, { cpu }) => sum + cpu, 0);
  // A node that is smaller than the grain would add watts to a set but no size, and so never be chosen.
  const grain = clamp(Math.min(...nodes.map(({ cpu }) => cpu)), total / MOST_SIZES, total / SIZES);
  const none: Choice = { cores: 0, count: 0, watts: levels.map(() => allOff) };
  let choices = [none];
  let all = none;
  for (const node of nodes) {
    const extra = levels.map((level) => wattsAt(node, level / LEVELS) - node.offWatts);
    const add = ({ cores, count, watts }: Choice): Choice => ({
      cores: cores + node.cpu,
      count: Math.min(minNodes, count + 1),
      watts: watts.map((draw, level) => draw + (extra[level] ?? 0)),
    });
    const bySize = new Map<number, Choice[]>();
    for (const choice of [...choices, ...choices.map(add)]) {
      const best = remember(
        bySize,
        Math.floor(choice.cores / grain) * (minNodes + 1) + choice.count,
        () => [],
      );
      for (const level of levels)
        if ((choice.watts[level] ?? 0) < (best[level]?.watts[level] ?? Infinity)) best[level] = choice;
    }
    choices = [...new Set([...bySize.values()].flat())];
    all = add(all);
  }
  return [all, ...choices.filter(({ count }) => count === minNodes).sort((a, b) => b.cores - a.cores)];
}

/** The cores that runs would use in each tick if none waited. */
function workOf({ runs, start, ticks }: Scenario): Float64Array {
  const work = new Float64Array(ticks);
  for (const { dueAt, durationMs, cpu } of runs) {
    const from = Math.ceil((dueAt - start) / TICK_MS);
    const until = Math.min(ticks, from + durationMs / TICK_MS);
    for (let tick = from; tick < until; tick++)
      work[tick] = (work[tick] ?? 0) + cpu * Math.min(1, until - tick);
  }
  return work;
}
