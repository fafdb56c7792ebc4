import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { failureOf } from "../../contracts/environment-error.ts";
import type { NodeProvider, ProviderGroup } from "../../contracts/provider.ts";
import { sleep } from "../../time/waiting.ts";
import { type Checks, type ConformanceCase, casesOf } from "./case.ts";

export interface ProviderSubject {
  /**
   * Makes a group with no instances, a minimum of 0 and a maximum of 3. Its `open` gives a provider that knows
   * the group, and is called again for a restart.
   */
  newGroup(): Promise<TrialGroup>;
  /** How long an instance may take to appear or go. Default: 30 s. */
  patienceMs?: number;
}

interface TrialGroup {
  name: string;
  open(): NodeProvider | Promise<NodeProvider>;
}

const POLL_MS = 20;

class Trial {
  readonly name: string;
  provider: NodeProvider;
  readonly #group: TrialGroup;
  readonly #patienceMs: number;

  constructor(group: TrialGroup, provider: NodeProvider, patienceMs: number) {
    this.name = group.name;
    this.provider = provider;
    this.#group = group;
    this.#patienceMs = patienceMs;
  }

  async read(): Promise<ProviderGroup> {
    const found = (await this.provider.groups([this.name, this.name])).filter(
      ({ name }) => name === this.name,
    );
    assert.ok(found[0] && found.length === 1, `${this.name} must be listed once`);
    return found[0];
  }

  /** The target, and the instances that are not stopping. */
  async state(): Promise<{ target: number; ids: string[] }> {
    const { target, instances } = await this.read();
    return { target, ids: instances.flatMap(({ id, state }) => (state === "stopping" ? [] : id)).sort() };
  }

  /** Grows from nothing, and waits for the instances. */
  async fill(to: number): Promise<string[]> {
    await this.provider.grow(this.name, { from: 0, to });
    return await this.until(async () => {
      const { ids } = await this.state();
      assert.equal(ids.length, to, "the instances did not appear");
      return ids;
    });
  }

  async until<T>(check: () => Promise<T>, mayPass = (_error: unknown): boolean => true): Promise<T> {
    for (const end = Date.now() + this.#patienceMs; ; await sleep(POLL_MS)) {
      try {
        return await check();
      } catch (error) {
        if (Date.now() > end || !mayPass(error)) throw error;
      }
    }
  }

  /** Repeats a change while it is `busy`, as the core does. */
  insist(change: () => Promise<void>): Promise<void> {
    return this.until(change, failsAs("busy"));
  }

  async restart(): Promise<void> {
    await this.close();
    this.provider = await this.#group.open();
  }

  async close(): Promise<void> {
    await this.provider.close?.();
  }
}

function failsAs(kind: string): (error: unknown) => boolean {
  return (error) => error instanceof Error && failureOf(error).kind === kind;
}

const checks: Checks<Trial> = {
  "describes an empty group, and leaves out a name that it does not know": async (trial) => {
    const { min, max, target, instances, template } = await trial.read();
    assert.deepEqual({ min, max, target, instances }, { min: 0, max: 3, target: 0, instances: [] });
    const { cpu, memory } = template.resources;
    assert.ok((cpu && memory) || template.remedy, "a template with no cpu or memory needs a remedy");
    assert.deepEqual((await trial.read()).template, template, "the template changed by itself");
    const groups = await trial.provider.groups(["no-such-group", trial.name]);
    assert.ok(groups.every(({ name }) => name !== "no-such-group"));
  },
  "shows a new target at once, and grows once when asked twice": async (trial) => {
    for (const to of [2, 2, 1]) {
      await trial.provider.grow(trial.name, { from: 0, to });
      assert.equal((await trial.read()).target, 2);
    }
    await trial.until(async () => assert.equal((await trial.state()).ids.length, 2));
  },
  "gives each instance an id and a node of its own": async (trial) => {
    assert.equal(new Set(await trial.fill(3)).size, 3);
    const nodes = (await trial.read()).instances.flatMap((one) => one.providerId ?? one.nodeName ?? []);
    assert.equal(new Set(nodes).size, 3);
  },
  "stops no instance that it cannot be sure of": async (trial) => {
    const ids = await trial.fill(1);
    await trial.provider.remove(trial.name, ["no-such-instance"]);
    for (const { name } of (await trial.read()).machines ?? []) {
      const order = { to: "force", uuid: randomUUID() } as const;
      await assert.rejects(async () => await trial.provider.setPower?.(name, order), failsAs("rejected"));
    }
    assert.deepEqual(await trial.state(), { target: 1, ids });
  },
  "is busy, and changes nothing, where the target is not the expected one": async (trial) => {
    const ids = await trial.fill(1);
    for (const from of [0, 2])
      await assert.rejects(trial.provider.grow(trial.name, { from, to: 3 }), failsAs("busy"));
    assert.deepEqual(await trial.state(), { target: 1, ids });
  },
  "refuses to pass the maximum, or to grow a group that it does not know": async (trial) => {
    await assert.rejects(trial.provider.grow(trial.name, { from: 0, to: 4 }), failsAs("rejected"));
    await assert.rejects(trial.provider.grow("no-such-group", { from: 0, to: 1 }), failsAs("rejected"));
    assert.deepEqual(await trial.state(), { target: 0, ids: [] });
  },
  "removes exactly the given instance, once, and shows that at once": async (trial) => {
    const [first = "", middle = "", last = ""] = await trial.fill(3);
    for (const ids of [[middle, middle, "no-such-instance"], [middle], []]) {
      await trial.provider.remove(trial.name, ids);
      assert.deepEqual(await trial.state(), { target: 2, ids: [first, last] });
    }
  },
  "goes down to nothing, and up again": async (trial) => {
    await trial.provider.remove(trial.name, await trial.fill(3));
    assert.deepEqual(await trial.state(), { target: 0, ids: [] });
    await trial.insist(() => trial.provider.grow(trial.name, { from: 0, to: 1 }));
    assert.equal((await trial.read()).target, 1);
  },
  "cancels no capacity that has an instance": async (trial) => {
    const ids = await trial.fill(2);
    await trial.provider.grow(trial.name, { from: 2, to: 3 });
    await trial.insist(() => trial.provider.cancelUnfilled(trial.name));
    const after = await trial.state();
    assert.equal(after.target, after.ids.length);
    assert.ok(ids.every((id) => after.ids.includes(id)));
  },
  "carries on after a restart": async (trial) => {
    const [gone = "", ...ids] = await trial.fill(3);
    await trial.provider.remove(trial.name, [gone]);
    await trial.restart();
    await trial.until(async () => assert.deepEqual(await trial.state(), { target: 2, ids }));
    await trial.provider.remove(trial.name, [gone]);
    assert.deepEqual(await trial.state(), { target: 2, ids });
  },
  "diagnoses without a change, and names a group that it does not know": async (trial) => {
    const errors = async (named: string[]): Promise<string[]> =>
      (await trial.provider.diagnose(named)).flatMap(({ level, message }) =>
        level === "error" ? message : [],
      );
    assert.deepEqual(await errors([trial.name]), []);
    assert.match((await errors([trial.name, "no-such-group"])).join(), /no-such-group/);
    assert.deepEqual(await trial.state(), { target: 0, ids: [] });
  },
};

export function providerCases(subject: ProviderSubject): ConformanceCase[] {
  return casesOf(async () => {
    const group = await subject.newGroup();
    return new Trial(group, await group.open(), subject.patienceMs ?? 30_000);
  }, checks);
}
