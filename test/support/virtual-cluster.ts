// A clock, a provider and a crude scheduler around the real controller, for faults that take hours to play out.
import { newMemory, saveMemory } from "../../src/capacity/controller/memory.ts";
import { step } from "../../src/capacity/controller/step.ts";
import { editNode } from "../../src/capacity/driver/node-edits.ts";
import { nodeGroups } from "../../src/capacity/group-schema.ts";
import { snapshotOf } from "../../src/capacity/snapshot/file.ts";
import { parseDuration } from "../../src/formats/duration.ts";
import { GPU, NOW, node, settingsOf } from "./capacity.ts";

const UNSCHEDULABLE = { conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }] };

export class VirtualCluster {
  now = NOW;
  tickMs = 5000;
  nodes = new Map();
  pods = [];
  budgets = [];
  demand = [];
  actions = [];
  notes = [];
  report;
  /** May give a failure for an action, which is then not carried out. */
  interfere = (_action) => undefined;
  /** Actions take effect, but count as under way for as long as this is set. */
  answersLate = false;
  #memory = newMemory();
  #outcomes = [];
  #serial = 0;

  /** A pool is a provider's group. `boot` gives a new instance's Node or nothing; `soldOut` starts no instance. */
  constructor(pools, settings = {}) {
    this.settings = settingsOf(settings);
    this.pools = Object.fromEntries(
      Object.entries(pools).map(([name, pool]) => [
        name,
        { name, min: 0, max: 20, cpu: 4, bootMs: 30_000, target: 0, instances: [], taints: [], ...pool },
      ]),
    );
  }

  /** Adds a node that was there before the autoscaler. */
  withNode(name, pool = "general", options = {}) {
    this.pools[pool].target++;
    this.pools[pool].instances.push({ id: name, hasJoined: true });
    return this.add(
      node(name, { pool, cpu: this.pools[pool].cpu, providerID: `virtual://${name}`, ...options }),
    );
  }

  add(...objects) {
    for (const object of objects.flat()) {
      if (object.kind === "Node") this.nodes.set(object.metadata.name, object);
      else (object.kind === "Pod" ? this.pods : this.budgets).push(object);
    }
    return this;
  }

  end(...names) {
    this.pods = this.pods.filter(({ metadata }) => !names.includes(metadata.name));
  }

  /** Only what the status ConfigMap holds is left to the successor. */
  restart(saved = saveMemory(this.#memory)) {
    this.#memory = newMemory(saved);
    this.#outcomes = [];
  }

  pass(duration) {
    const end = this.now + parseDuration(duration);
    while (this.now < end) this.tick();
    return this;
  }

  /** Gives the seconds that it took. */
  until(isReached) {
    const start = this.now;
    while (!isReached()) {
      if (this.now - start > 2 * 3_600_000) throw new Error(`never reached: ${String(isReached)}`);
      this.tick();
    }
    return (this.now - start) / 1000;
  }

  tick() {
    this.now += this.tickMs;
    for (const pool of Object.values(this.pools)) this.#provide(pool);
    this.#schedule();
    const late = this.answersLate ? this.#outcomes : [];
    const result = step(
      this.#memory,
      this.observe({
        now: this.now,
        settings: this.settings,
        snapshot: snapshotOf([...this.nodes.values(), ...this.pods, ...this.budgets]),
        specs: nodeGroups.parse([]),
        provided: Object.values(this.pools).map(describe),
        demand: this.demand,
        acts: true,
        underway: late.map(({ action }) => action),
        outcomes: this.#outcomes.filter((outcome) => !late.includes(outcome)),
      }),
    );
    this.#memory = result.memory;
    this.report = result.report;
    this.notes.push(...result.notes);
    this.#outcomes = result.actions.map((action) => ({
      action,
      failure: this.interfere(action) ?? this.carryOut(action),
    }));
    this.actions.push(...this.#outcomes.filter(({ failure }) => !failure).map(({ action }) => action));
    this.#outcomes.push(...late);
  }

  observe(usual) {
    return usual;
  }

  get sizes() {
    return Object.fromEntries(Object.values(this.pools).map(({ name, target }) => [name, target]));
  }

  get pending() {
    return this.pods.filter(({ spec }) => !spec.nodeName).map(({ metadata }) => metadata.name);
  }

  get cordoned() {
    return [...this.nodes].filter(([, { spec }]) => spec.unschedulable).map(([name]) => name);
  }

  taintsOf(name) {
    return this.nodes.get(name).spec.taints?.map(({ key }) => key) ?? [];
  }

  done(type) {
    return this.actions.filter((action) => action.type === type);
  }

  said(event) {
    return this.notes.filter((note) => note.event === event).map(({ message }) => message);
  }

  #provide(pool) {
    if (pool.instances.length < pool.target && pool.soldOut === "says so")
      pool.failure = { at: this.now, code: "InsufficientInstanceCapacity", message: "there is no capacity" };
    while (!pool.soldOut && pool.instances.length < pool.target)
      pool.instances.push({ id: `${pool.name}-${++this.#serial}`, readyAt: this.now + pool.bootMs });
    for (const instance of pool.instances.filter(
      ({ hasJoined, readyAt }) => !hasJoined && readyAt <= this.now,
    )) {
      const usual = {
        pool: pool.name,
        cpu: pool.cpu,
        allocatable: pool.gpus && { [GPU]: pool.gpus },
        taints: pool.taints,
        providerID: `virtual://${instance.id}`,
        metadata: { creationTimestamp: new Date(this.now).toISOString() },
      };
      const options = pool.boot ? pool.boot(usual) : usual;
      if (options) this.add(node(instance.id, options));
      instance.hasJoined = true;
    }
  }

  /** Like the real one, it prefers the emptiest node, and heeds a soft taint first. */
  #schedule() {
    for (const pod of this.pods.filter(({ spec }) => !spec.nodeName)) {
      const { nodeSelector = {}, tolerations = [] } = pod.spec;
      const [best] = [...this.nodes.values()]
        .filter(({ metadata, spec, status }) => {
          const isBarred = spec.taints?.some(
            ({ key, effect }) =>
              effect !== "PreferNoSchedule" && !tolerations.some((other) => other.key === key),
          );
          const isSelected = Object.entries(nodeSelector).every(
            ([key, value]) => metadata.labels[key] === value,
          );
          return status.conditions[0].status === "True" && !spec.unschedulable && !isBarred && isSelected;
        })
        .map((found) => ({
          found,
          cpu: this.#free(found, "cpu") - asks(pod, "cpu"),
          soft: found.spec.taints?.length ?? 0,
        }))
        .filter(({ found, cpu }) => cpu >= 0 && this.#free(found, GPU) >= asks(pod, GPU))
        .sort((a, b) => a.soft - b.soft || b.cpu - a.cpu);
      pod.spec.nodeName = best?.found.metadata.name;
      pod.status = best ? {} : UNSCHEDULABLE;
    }
  }

  #free({ metadata, status }, resource) {
    const here = this.pods.filter(({ spec }) => spec.nodeName === metadata.name);
    return here.reduce((free, pod) => free - asks(pod, resource), status.allocatable[resource] ?? 0);
  }

  carryOut(action) {
    const pool = this.pools[action.group];
    if (action.type === "grow") pool.target = action.to;
    else if (action.type === "cancel") pool.target = pool.instances.length;
    else if (action.type === "remove") {
      const busy = this.pods.find(({ spec }) => action.instances.includes(spec.nodeName));
      if (busy) throw new Error(`${busy.spec.nodeName} was stopped under ${busy.metadata.name}`);
      pool.instances = pool.instances.filter(({ id }) => !action.instances.includes(id));
      pool.target -= action.instances.length;
      for (const id of action.instances) this.nodes.delete(id);
    } else if (action.type === "evict") {
      const pod = this.pods.find(({ metadata }) => metadata.uid === action.uid);
      pod.spec.nodeName = undefined;
      pod.metadata.name = pod.metadata.uid = `${pod.metadata.labels.app}-again-${++this.#serial}`;
    } else {
      const edited = editNode(this.nodes.get(action.node), action, true);
      if (!edited) return { kind: "stale", message: "it has changed" };
      this.add(edited);
    }
    return undefined;
  }
}

function asks(
  {
    spec: {
      containers: [{ resources }],
    },
  },
  resource,
) {
  return resources.requests[resource] ?? resources.limits?.[resource] ?? 0;
}

function describe({ name, min, max, target, instances, cpu, gpus, taints, pricePerHour, failure }) {
  const resources = { cpu, memory: cpu * 4 * 2 ** 30, pods: 110, ...(gpus && { [GPU]: gpus }) };
  return {
    name,
    min,
    max,
    target,
    pricePerHour,
    failure,
    template: { resources, labels: { pool: name }, taints },
    instances: instances.map(({ id }) => ({ id, state: "running", providerId: `virtual://${id}` })),
  };
}
