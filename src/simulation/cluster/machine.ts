// A server: its power, and the Node that its kubelet keeps.
import type { V1Node } from "@kubernetes/client-node";
import { type Node, nodeObject, readNode } from "../../capacity/snapshot/node.ts";
import { wattsAt } from "../../contracts/power-curve.ts";
import type { NodeSpec } from "../scenario/scenario.ts";

const BOOT_USE = 0.5;

export class Machine {
  readonly spec: NodeSpec;
  readonly uuid: string;
  state: "on" | "stopping" | "off" | "booting" = "on";
  /** When it was switched on. */
  readonly starts: number[] = [];
  /** What its Pods request. */
  readonly taken = { cpu: 0, memory: 0, pods: 0 };
  /** In use during the present tick. */
  cores = 0;
  #object: V1Node;
  #node: Node;
  #settlesAt = Infinity;

  constructor(spec: NodeSpec, index: number, now: number) {
    const { name, cpu, memory, pods } = spec;
    this.spec = spec;
    this.uuid = `eb6d1de0-5157-4000-8000-${String(index + 1).padStart(12, "0")}`;
    const allocatable = { cpu: String(cpu), memory: String(memory), pods: String(pods) };
    this.#object = {
      metadata: { name, labels: { "kubernetes.io/hostname": name } },
      status: { allocatable },
    };
    this.#node = this.#report(true, now);
  }

  get object(): V1Node {
    return this.#object;
  }

  get node(): Node {
    return this.#node;
  }

  get watts(): number {
    if (this.state === "off") return this.spec.offWatts;
    return wattsAt(this.spec, this.state === "booting" ? BOOT_USE : this.cores / this.spec.cpu);
  }

  update(object: V1Node): Node {
    this.#object = object;
    return (this.#node = readNode(nodeObject.parse(object)));
  }

  switchOn(now: number): void {
    if (this.state !== "off") return;
    this.starts.push(now);
    [this.state, this.#settlesAt] = ["booting", now + this.spec.bootTime];
  }

  shutDown(now: number): void {
    if (this.state !== "on") return;
    if (this.taken.pods > 0) throw new Error(`${this.spec.name} was switched off under its Pods`);
    [this.state, this.#settlesAt] = ["stopping", now + this.spec.stopTime];
  }

  /** Says whether a boot or a shutdown has ended. */
  advance(now: number): boolean {
    if (now < this.#settlesAt) return false;
    [this.state, this.#settlesAt] = [this.state === "booting" ? "on" : "off", Infinity];
    this.#report(this.state === "on", now);
    return true;
  }

  #report(isReady: boolean, now: number): Node {
    const ready = {
      type: "Ready",
      status: isReady ? "True" : "Unknown",
      lastTransitionTime: new Date(now).toISOString(),
    };
    const nodeInfo = { systemUUID: this.uuid, bootID: String(this.starts.length) };
    const status = { ...this.#object.status, conditions: [ready], nodeInfo };
    return this.update({ ...this.#object, status } as unknown as V1Node);
  }
}
