import { randomBytes } from "node:crypto";
import type { Instance, ProviderGroup } from "../../contracts/provider.ts";
import { formatDuration } from "../../formats/duration.ts";
import type { GroupNotes, MachineNotes } from "./ledger.ts";
import type { ListedGroup, ListedMachine } from "./listing.ts";

/** A group's machines: as `list` showed them, corrected by the orders that it does not show yet. */
export class Pool {
  readonly notes: GroupNotes;
  readonly #listed: ListedGroup;

  constructor(listed: ListedGroup, notes: GroupNotes) {
    this.#listed = listed;
    this.notes = notes;
  }

  get name(): string {
    return this.#listed.name;
  }

  get max(): number {
    return this.#listed.createUpTo ?? this.#machines().filter(({ state }) => state !== "unavailable").length;
  }

  get target(): number {
    return this.active().length + this.notes.unfilled;
  }

  active(): ListedMachine[] {
    return this.#machines().filter(({ state }) => state === "starting" || state === "running");
  }

  /** Machines to start, best first: `count` new ones at most, after those that are off. */
  spare(count: number): ListedMachine[] {
    const notes = this.#notesById();
    const failed = ({ id }: ListedMachine): number => Number(notes.get(id)?.problem !== undefined);
    const tried = ({ id }: ListedMachine): number => notes.get(id)?.triedAt ?? 0;
    // Taking turns also passes over a machine that came on, but whose node never joined.
    const off = this.#machines()
      .filter(({ state }) => state === "off")
      .sort((a, b) => failed(a) - failed(b) || tried(a) - tried(b));
    if (this.#listed.createUpTo === undefined) return off;
    const stem =
      this.name
        .toLowerCase()
        .replace(/[^a-z\d]+/g, "-")
        .slice(0, 50)
        .replace(/^-|-$/g, "") || "node";
    const fresh = (): ListedMachine => ({ id: `${stem}-${randomBytes(4).toString("hex")}`, state: "off" });
    return [...off, ...Array.from({ length: count }, fresh)];
  }

  notesOn(id: string): MachineNotes {
    const known = this.notes.machines.find((machine) => machine.id === id);
    if (known) return known;
    const added = { id };
    this.notes.machines.push(added);
    return added;
  }

  startFailed(id: string, code: string, message: string): void {
    this.notesOn(id).problem = message;
    this.notes.failure = { at: Date.now(), code, message };
  }

  /** Closes the orders that `list`, begun at `listedAt`, shows as done or overdue. */
  settle(listedAt: number, switchMs: number): void {
    const states = new Map(this.#listed.machines.map(({ id, state }) => [id, state]));
    for (const notes of this.notes.machines) {
      const { id, order } = notes;
      const state = states.get(id) ?? "off";
      if (order && order.at > listedAt) continue;
      if (state === "running") notes.problem = undefined;
      if (!order) continue;
      const isDone = state === "unavailable" || state === (order.action === "start" ? "running" : "off");
      if (!isDone && listedAt - order.at < switchMs) continue;
      notes.order = undefined;
      if (order.action === "start" && state === "off")
        this.startFailed(
          id,
          "StartTimedOut",
          `${id} was still off ${formatDuration(switchMs)} after its start`,
        );
    }
    this.notes.machines = this.notes.machines.filter(({ id, order }) => order ?? states.has(id));
    this.notes.unfilled = Math.max(0, Math.min(this.notes.unfilled, this.max - this.active().length));
  }

  describe(): ProviderGroup {
    const { name, template, zones, pricePerHour, watts, keepsNodes, createUpTo } = this.#listed;
    const { allocatable: resources, ...rest } = template;
    const isSized = resources.cpu !== undefined && resources.memory !== undefined;
    const remedy = "give template.allocatable a cpu and a memory, under nodeGroups or in the output of list";
    const instances = this.#machines().flatMap(({ id, state, nodeName = id, providerId }): Instance[] =>
      state === "off" || state === "unavailable" ? [] : [{ id, state, nodeName, providerId }],
    );
    return {
      name,
      min: 0,
      max: this.max,
      target: this.target,
      instances,
      template: { resources, ...rest, remedy: isSized ? undefined : remedy },
      zones,
      pricePerHour,
      watts,
      keepsNodes: keepsNodes ?? createUpTo === undefined,
      failure: this.notes.failure,
      warnings: this.notes.machines.flatMap(({ problem }) => problem ?? []),
    };
  }

  #machines(): ListedMachine[] {
    const machines = new Map(this.#listed.machines.map((machine) => [machine.id, machine]));
    for (const { id, order } of this.notes.machines) {
      const listed = machines.get(id);
      if (order?.action === "start") machines.set(id, { ...listed, id, state: "starting" });
      else if (order) machines.set(id, { ...listed, id, state: "stopping" });
    }
    return [...machines.values()];
  }

  #notesById(): Map<string, MachineNotes> {
    return new Map(this.notes.machines.map((notes) => [notes.id, notes]));
  }
}
