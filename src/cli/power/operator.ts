import type { SwitchMemory } from "../../capacity/controller/memory.ts";
import type { Action, Outcome } from "../../capacity/controller/observation.ts";
import { type Listed, listedOf } from "../../capacity/controller/power/listed.ts";
import type { OwnHost } from "../../capacity/controller/power/own-host.ts";
import { afterOrder, nextMove } from "../../capacity/controller/power/switching.ts";
import type { Fleet } from "../../capacity/driver/fleet.ts";
import { Hands, readFreshNode } from "../../capacity/driver/hands.ts";
import type { Settings } from "../../capacity/settings.ts";
import { emptySnapshot } from "../../capacity/snapshot/snapshot.ts";
import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import type { PhysicalMachine } from "../../contracts/provider.ts";
import { sleep } from "../../time/waiting.ts";

const PAUSE_MS = 500;
/** Another process may be sending its order to shut down for this long after its last look. */
export const IN_FLIGHT_MS = 60_000;

export interface Surroundings {
  fleet: Fleet;
  settings: Settings;
  ownHost: OwnHost;
  signal: AbortSignal;
}

export function machineIn(fleet: Fleet, name: string): PhysicalMachine {
  const machine = fleet.machines.find((one) => one.name === name);
  if (!machine) throw new Error("it is no longer listed");
  return machine;
}

/**
 * Works on one machine and its Node, by the autoscaler's own steps and marks. An autoscaler may take the same steps
 * meanwhile, or finish them if this process ends.
 */
export class Operator {
  readonly name: string;
  readonly client: KubernetesClient;
  readonly surroundings: Surroundings;
  readonly #hands: Hands;
  #told: SwitchMemory | undefined;

  constructor(name: string, client: KubernetesClient, surroundings: Surroundings) {
    const { fleet, settings, ownHost } = surroundings;
    this.name = name;
    this.client = client;
    this.surroundings = surroundings;
    this.#hands = new Hands(client, { adopt: () => undefined }, fleet, settings, ownHost);
  }

  async look(): Promise<Listed> {
    const { fleet, settings } = this.surroundings;
    await fleet.refresh();
    const node = await readFreshNode(this.client, this.name);
    const snapshot = emptySnapshot();
    if (node) snapshot.nodes.set(node.name, node);
    return listedOf({ now: Date.now(), settings, snapshot }, machineIn(fleet, this.name));
  }

  async attempt(action: Action): Promise<Outcome["failure"]> {
    const { failure } = await this.#hands.carryOut(action, async () => true);
    if (action.type === "power") this.#told = afterOrder({ action, failure }, Date.now());
    return failure;
  }

  async insist(action: Action): Promise<void> {
    const failure = await this.attempt(action);
    if (failure) throw new Error(failure.message);
  }

  /** Takes the next step that the Node's phase calls for, or waits a moment. */
  async carryOn(listed: Listed, mayShutDown: boolean): Promise<void> {
    const move = nextMove(listed, this.#told, { now: Date.now(), settings: this.surroundings.settings });
    if (!move || (move.to === "soft" && !mayShutDown) || (await this.attempt(move))) await this.pause();
  }

  pause(): Promise<void> {
    return sleep(PAUSE_MS, this.surroundings.signal);
  }
}
