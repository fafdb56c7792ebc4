// Drives the real controller from a burst of pending Pods until nothing changes, on a clock that skips the waiting.
import { newMemory } from "../../src/capacity/controller/memory.ts";
import type { Action, Outcome } from "../../src/capacity/controller/observation.ts";
import { step } from "../../src/capacity/controller/step.ts";
import type { GroupSpec } from "../../src/capacity/group-schema.ts";
import type { Settings } from "../../src/capacity/settings.ts";
import type { ProviderGroup } from "../../src/contracts/provider.ts";
import { mean } from "../measure.ts";
import type { Burst } from "./burst.ts";
import type { FakeNodes } from "./fake-nodes.ts";
import { type Size, settingsOf, shuffled } from "./objects.ts";

export const BOOT_MS = 60_000;
const TICK_MS = 15_000;
const IDLE_TICK_MS = 300_000;
/** Longer than any waiting time of the default settings. */
const QUIET_MS = 30 * 60_000;
const MOST_STEPS = 2000;

type Stage = Omit<FakeNodes, "watch" | "clear">;

interface Machine {
  name: string;
  group: GroupSpec;
  /** Until it has joined. */
  dueAt?: number;
}

export interface Settled {
  /** Prices per hour: when every Pod first had a node, and in the end. */
  bound: number;
  settled: number;
  /** By the controller's clock, for each Pod's first node. */
  meanWaitMs: number;
  longestWaitMs: number;
  evictions: number;
}

export class Settling {
  readonly #stage: Stage;
  readonly #groups: readonly GroupSpec[];
  readonly #sizes: Map<string, Size>;
  readonly #settings: Settings;
  readonly #random: () => number;
  #machines: Machine[] = [];
  #started = 0;
  #evictions = 0;
  #now = 0;

  constructor(stage: Stage, { sizes, groups }: Burst, written: object, random: () => number) {
    this.#stage = stage;
    this.#groups = groups;
    this.#sizes = new Map(sizes.map((size, index) => [`pod-${index}`, size]));
    this.#settings = settingsOf(written);
    this.#random = random;
  }

  async run(): Promise<Settled> {
    const { snapshot } = this.#stage;
    for (const [name, size] of this.#sizes) await this.#stage.addPod(name, size);
    const began = (this.#now = Date.now());
    const facts = {
      settings: this.#settings,
      snapshot,
      specs: this.#groups,
      demand: [],
      acts: true,
      underway: [],
    };
    const waits = new Map<string, number>();
    let [memory, changedAt] = [newMemory(), began];
    let outcomes: Outcome[] = [];
    let bound: number | undefined;
    while (bound === undefined || this.#now - changedAt < QUIET_MS) {
      if (memory.steps > MOST_STEPS) throw new Error(`the cluster has not settled in ${MOST_STEPS} steps`);
      await this.#boot();
      await this.#stage.rest();
      const pods = [...snapshot.pods.values()];
      const isPending = pods.some(({ nodeName }) => !nodeName);
      for (const { key, nodeName } of bound === undefined ? pods : [])
        if (nodeName && !waits.has(key)) waits.set(key, this.#now - began);
      if (!isPending) bound ??= this.#price();

      const result = step(memory, { ...facts, now: this.#now, provided: this.#provided(), outcomes });
      memory = result.memory;
      for (const action of result.actions) await this.#carryOut(action);
      outcomes = result.actions.map((action) => ({ action }));
      const isChanging = isPending || result.isBusy || outcomes.length > 0;
      if (isChanging) changedAt = this.#now;
      this.#now += isChanging ? TICK_MS : IDLE_TICK_MS;
    }
    return {
      bound,
      settled: this.#price(),
      meanWaitMs: mean([...waits.values()]),
      longestWaitMs: Math.max(...waits.values()),
      evictions: this.#evictions,
    };
  }

  /** Machines that were asked for together join in no particular order. */
  async #boot(): Promise<void> {
    const due = this.#machines.filter(({ dueAt = Infinity }) => dueAt <= this.#now);
    for (const machine of shuffled(due, this.#random)) {
      await this.#stage.addNode(machine.name, machine.group);
      machine.dueAt = undefined;
    }
  }

  async #carryOut(action: Action): Promise<void> {
    if (action.type === "mark" || action.type === "discourage") await this.#stage.editNode(action);
    else if (action.type === "evict") await this.#makeAgain(action.pod.replace("default/", ""));
    else if (action.type === "remove") {
      for (const name of action.instances) await this.#stage.removeNode(name);
      this.#machines = this.#machines.filter(({ name }) => !action.instances.includes(name));
    } else if (action.type === "grow") {
      const group = this.#groups.find(({ name }) => name === action.group) as GroupSpec;
      for (let size = action.from; size < action.to; size++)
        this.#machines.push({ name: `node-${this.#started++}`, group, dueAt: this.#now + BOOT_MS });
    }
  }

  /** As a ReplicaSet would. */
  async #makeAgain(name: string): Promise<void> {
    const [successor, size] = [`again-${this.#evictions++}`, this.#sizes.get(name) as Size];
    this.#sizes.set(successor, size);
    await this.#stage.removePod(name);
    await this.#stage.addPod(successor, size);
  }

  #provided(): ProviderGroup[] {
    return this.#groups.map((group) => {
      const instances = this.#machines
        .filter((machine) => machine.group === group)
        .map(({ name, dueAt }) => ({
          id: name,
          nodeName: name,
          state: dueAt ? ("starting" as const) : ("running" as const),
        }));
      const template = { resources: {}, labels: {}, taints: [] };
      return {
        name: group.name,
        min: 0,
        max: group.max ?? 10_000,
        target: instances.length,
        instances,
        template,
      };
    });
  }

  #price(): number {
    return this.#machines.reduce((sum, { group }) => sum + (group.pricePerHour ?? 0), 0);
  }
}
