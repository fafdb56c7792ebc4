import { type Engine, EngineRefusal, unlessRefused } from "../../clients/docker/engine.ts";
import { runInContainer } from "../../clients/docker/exec.ts";
import { failureOf } from "../../contracts/environment-error.ts";
import { errorText } from "../../formats/thrown.ts";
import { type Container, inspect, type Plan, phaseOf } from "./objects.ts";

const CHECK_MS = 10_000;

export type Readiness = { waiting: string } | { failed: string } | "ready";

/** An attempt's services. How far they have come is read from the engine: one that has started had the others ready. */
export class Services {
  readonly #engine: Engine;
  readonly #services: Plan["services"];
  /** Containers by their role. */
  readonly #ids: ReadonlyMap<string, string>;

  constructor(engine: Engine, services: Plan["services"], ids: ReadonlyMap<string, string>) {
    this.#engine = engine;
    this.#services = services;
    this.#ids = ids;
  }

  /** Starts each service whose turn has come. */
  async advance(): Promise<Readiness> {
    const containers = await Promise.all(this.#services.map(({ name }) => this.#find(`service ${name}`)));
    const latest = containers.findLastIndex((container) => container && phaseOf(container) !== "new");
    for (const service of this.#services.slice(Math.max(0, latest))) {
      try {
        const readiness = await this.#bringUp(service);
        if (readiness !== "ready") return readiness;
      } catch (error) {
        if (!(error instanceof EngineRefusal) || failureOf(error).kind !== "rejected") throw error;
        return { failed: `the service ${service.name} could not start: ${errorText(error)}` };
      }
    }
    return "ready";
  }

  async end(): Promise<void> {
    for (const [role, id] of this.#ids)
      if (role !== "work")
        await unlessRefused([404, 409, 500], this.#engine.ask("POST", `/containers/${id}/kill`));
  }

  async #bringUp({ name, ready, port }: Plan["services"][number]): Promise<Readiness> {
    const container = await this.#started(`service ${name}`);
    if (!container) return { failed: `the container of the service ${name} was removed` };
    if (!ready && port === undefined) return "ready";
    if (phaseOf(container) === "ended") {
      const { OOMKilled, ExitCode } = container.State;
      const how = OOMKilled ? "ran out of memory" : `exited with code ${ExitCode}`;
      return { failed: `the service ${name} ${how} before it was ready` };
    }
    const isReady = await (ready ? this.#passes(container, ready) : this.#listens(name)).catch(
      async (error: unknown) => {
        // It may have ended just now, which the next look will tell better.
        const now = await this.#find(`service ${name}`);
        if (now && phaseOf(now) === "running") throw error;
      },
    );
    return isReady ? "ready" : { waiting: `waiting for the service ${name} to be ready` };
  }

  async #passes({ Id }: Container, command: string[]): Promise<boolean> {
    const signal = AbortSignal.timeout(CHECK_MS);
    try {
      return (await runInContainer(this.#engine, { container: Id, command, signal })).exitCode === 0;
    } catch (error) {
      if (signal.aborted || error instanceof EngineRefusal) return false;
      throw error;
    }
  }

  async #listens(service: string): Promise<boolean> {
    const probe = await this.#started(`probe ${service}`);
    return probe !== undefined && phaseOf(probe) === "ended" && probe.State.ExitCode === 0;
  }

  async #started(role: string): Promise<Container | undefined> {
    const container = await this.#find(role);
    if (!container || phaseOf(container) !== "new") return container;
    await this.#engine.ask("POST", `/containers/${container.Id}/start`);
    return await this.#find(role);
  }

  async #find(role: string): Promise<Container | undefined> {
    const id = this.#ids.get(role);
    return id === undefined ? undefined : await inspect(this.#engine, id);
  }
}
