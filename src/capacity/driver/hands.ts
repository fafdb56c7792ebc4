// Carries actions out. Each is checked again, against the Lease and a fresh read, just before it takes effect.
import type { KubernetesObject, V1Node } from "@kubernetes/client-node";
import { corePath, type KubernetesClient } from "../../clients/kubernetes/client.ts";
import { statusOf } from "../../clients/kubernetes/errors.ts";
import { listObjects } from "../../clients/kubernetes/watch.ts";
import { EnvironmentError, failureOf } from "../../contracts/environment-error.ts";
import { errorText } from "../../formats/thrown.ts";
import { NoAnswer } from "../../time/waiting.ts";
import type { Action, Outcome } from "../controller/observation.ts";
import type { OwnHost } from "../controller/power/own-host.ts";
import type { Settings } from "../settings.ts";
import type { Node } from "../snapshot/node.ts";
import { isResident } from "../snapshot/pod.ts";
import { KINDS } from "../snapshot/snapshot.ts";
import type { Fleet } from "./fleet.ts";
import { editNode } from "./node-edits.ts";
import { checkPowerOff } from "./power-check.ts";
import { LIVE_PODS, type View } from "./view.ts";

const MOST_CONFLICTS = 5;

class Stale extends Error {}

type Of<Type> = Extract<Action, { type: Type }>;

export class Hands {
  readonly #client: KubernetesClient;
  readonly #view: Pick<View, "adopt">;
  readonly #fleet: Fleet;
  readonly #settings: Settings;
  readonly #ownHost: OwnHost;

  constructor(
    client: KubernetesClient,
    view: Pick<View, "adopt">,
    fleet: Fleet,
    settings: Settings,
    ownHost: OwnHost,
  ) {
    this.#client = client;
    this.#view = view;
    this.#fleet = fleet;
    this.#settings = settings;
    this.#ownHost = ownHost;
  }

  async carryOut(action: Action, stillLeads: () => Promise<boolean>): Promise<Outcome> {
    const fence = async (): Promise<void> => {
      if (!(await stillLeads())) throw new Stale("the Lease has been lost");
    };
    try {
      if (action.type === "evict") await this.#evict(action, fence);
      else if (action.type === "power") await this.#switch(action, fence);
      else if ("group" in action) await this.#callProvider(action, fence);
      else await this.#edit(action, fence);
      return { action };
    } catch (error) {
      const kind =
        error instanceof Stale ? "stale" : error instanceof NoAnswer ? "unreachable" : failureOf(error).kind;
      return { action, failure: { kind, message: errorText(error) } };
    }
  }

  #callProvider(action: Of<"grow" | "cancel" | "remove">, fence: () => Promise<void>): Promise<void> {
    return this.#fleet.change(action.group, async (provider) => {
      if (action.type === "remove")
        await (action.node === undefined ? this.#checkUnregistered(action) : this.#checkEmpty(action.node));
      await fence();
      if (action.type === "grow") await provider.grow(action.group, { from: action.from, to: action.to });
      else if (action.type === "cancel") await provider.cancelUnfilled(action.group);
      else await provider.remove(action.group, action.instances);
    });
  }

  async #switch({ node, from, to }: Of<"power">, fence: () => Promise<void>): Promise<void> {
    // Whatever fails here has sent no order, so it must not pass for a lost answer of the provider.
    const asStale = (error: unknown): never => {
      throw new Stale(errorText(error));
    };
    const machine = this.#fleet.machines.find(({ name }) => name === node);
    if (!machine) throw new Stale(`${node} is no longer listed`);
    const obstacle =
      to === "on" ? undefined : await checkPowerOff(this.#client, machine, this.#ownHost).catch(asStale);
    const fresh = await readFreshNode(this.#client, node).catch(asStale);
    if (fresh?.drain?.phase !== from || (fresh && !from)) throw new Stale(`${node} has changed`);
    if (obstacle) throw new EnvironmentError("rejected", obstacle);
    await fence().catch(asStale);
    await this.#fleet.setPower(node, to === "on" ? { to } : { to, uuid: machine.uuid ?? "" });
  }

  async #checkEmpty(name: string): Promise<void> {
    if ((await readFreshNode(this.#client, name))?.drain?.phase !== "removing")
      throw new Stale(`${name} is no longer marked`);
    const { items } = await listObjects(this.#client, KINDS.pods.path, {
      fieldSelector: `spec.nodeName=${name},${LIVE_PODS}`,
    });
    for (const object of items) {
      const pod = KINDS.pods.read(object);
      if (pod.problems || (pod.value && !isResident(pod.value) && !pod.value.terminating))
        throw new Stale(`${object.metadata?.name} has landed on ${name}`);
    }
  }

  async #checkUnregistered({ group, instances }: Of<"remove">): Promise<void> {
    const doomed = this.#fleet.groups
      ?.find(({ name }) => name === group)
      ?.instances.filter(({ id }) => instances.includes(id));
    const isDoomed = ({ metadata, spec }: V1Node): boolean =>
      doomed?.some(
        ({ providerId, nodeName }) =>
          nodeName === metadata?.name || (providerId && providerId === spec?.providerID),
      ) ?? true;
    const { items } = await listObjects(this.#client, KINDS.nodes.path, {}, undefined, isDoomed);
    if (items.includes(true)) throw new Stale("one of them has just registered");
  }

  async #edit(action: Of<"mark" | "record" | "discourage">, fence: () => Promise<void>): Promise<void> {
    for (let tries = 1; ; tries++) {
      const node = await this.#client.find<V1Node>(nodePath(action.node));
      if (node) this.#view.adopt("nodes", node);
      const body = node && editNode(node, action, this.#settings.cordonNodeBeforeTerminating);
      if (!body) throw new Stale(`${action.node} has changed`);
      await fence();
      try {
        return this.#view.adopt("nodes", await this.#client.request("PUT", nodePath(action.node), { body }));
      } catch (error) {
        if (statusOf(error) !== 409 || tries === MOST_CONFLICTS) throw error;
      }
    }
  }

  async #evict({ pod, uid, graceSeconds }: Of<"evict">, fence: () => Promise<void>): Promise<void> {
    const [namespace = "", name = ""] = pod.split("/");
    const path = corePath(namespace, "pods", name);
    const fresh = await this.#client.find<KubernetesObject>(path);
    if (!fresh || fresh.metadata?.uid !== uid) throw new Stale("it is gone");
    const read = KINDS.pods.read(fresh);
    const pinned =
      read.problems || !read.value || isResident(read.value) ? undefined : read.value.traits.pinned;
    if (pinned) throw new Stale(`it ${pinned}`);
    await fence();
    const deleteOptions = { gracePeriodSeconds: graceSeconds, preconditions: { uid } };
    const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { namespace, name }, deleteOptions };
    await this.#client.request("POST", `${path}/eviction`, { body });
    const after = await this.#client.find<KubernetesObject>(path).catch(() => undefined);
    if (after) this.#view.adopt("pods", after);
  }
}

export async function readFreshNode(client: KubernetesClient, name: string): Promise<Node | undefined> {
  const object = await client.find<KubernetesObject>(nodePath(name));
  const read = object && KINDS.nodes.read(object);
  if (read?.problems) throw new Stale(`${name} cannot be read`);
  return read?.value;
}

function nodePath(name: string): string {
  return `${KINDS.nodes.path}/${encodeURIComponent(name)}`;
}
