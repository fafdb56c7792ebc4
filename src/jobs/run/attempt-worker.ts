import type { AttemptResult, AttemptState } from "../../contracts/attempt.ts";
import type { AttemptHandle } from "../../contracts/env-runner.ts";
import type { LogKey } from "../../contracts/log.ts";
import type { Usage } from "../../contracts/usage.ts";
import { errorText } from "../../formats/thrown.ts";
import { keepLog } from "./log-copy.ts";
import type { AttemptEvent } from "./machine.ts";
import { maskText } from "./masker.ts";
import { readOutputs } from "./outputs.ts";
import { persist } from "./persist.ts";
import { place } from "./placement.ts";
import type { RunPorts } from "./ports.ts";
import type { Attempt, TaskRun } from "./state.ts";
import { secretValuesOf, type TaskPlan } from "./task-plan.ts";

interface Surroundings {
  ports: RunPorts;
  task: TaskRun;
  plan: () => Promise<TaskPlan>;
  key: LogKey;
  emit: (event: AttemptEvent) => void;
  /** Resolves once all that was emitted has been saved. */
  saved: (signal: AbortSignal) => Promise<void>;
  /** The attempt as last saved. */
  current: () => { attempt: Attempt; stopping: boolean };
}

/** The activities of one attempt. Each may be cut off at any point and begun again, in any process. */
export class AttemptWorker {
  readonly #in: Surroundings;
  #handle: AttemptHandle | undefined;
  /** An environment's messages may quote them. */
  #secrets: string[] = [];

  constructor(surroundings: Surroundings) {
    this.#in = surroundings;
  }

  async place(signal: AbortSignal): Promise<void> {
    const { ports, task, emit } = this.#in;
    const { id, number } = this.#in.current().attempt;
    const create = async (environment: string): Promise<AttemptHandle> => {
      const [plan, template] = await Promise.all([this.#in.plan(), ports.template(task, environment)]);
      this.#secrets = secretValuesOf(plan);
      const env = { ...plan.env, EBBTIDE_ATTEMPT: { type: "text", value: String(number) } as const };
      const runner = await ports.runner(environment);
      const make = (): Promise<AttemptHandle> => runner.create({ ...plan, id, template, env });
      return await (ports.server?.enter(task.name, environment, make) ?? make());
    };
    const onWaiting = (reason: string): void => emit({ type: "waiting", reason: this.#mask(reason) });
    const placed = await place(
      { environments: task.environments, create, patienceMs: ports.patienceMs, onWaiting },
      signal,
    );
    if ("failure" in placed) return this.#end({ outcome: { type: "startFailed" }, message: placed.failure });
    this.#handle = placed.handle;
    emit({ type: "placed", environment: placed.environment, ref: placed.handle.ref });
  }

  async awaitStart(signal: AbortSignal): Promise<void> {
    // After a restart the deadline may have passed while the attempt began unseen.
    const state =
      this.#in.current().attempt.placed &&
      (await this.#call((handle) => handle.state(), signal).catch(() => undefined));
    if (state && state.phase !== "ended") this.#observe(state);
    if (!state || state.phase === "waiting") this.#in.emit({ type: "overdue" });
  }

  async follow(signal: AbortSignal): Promise<void> {
    this.#secrets = await this.#in.plan().then(secretValuesOf, () => []);
    try {
      await this.#call(
        async (handle) => (this.#in.current().stopping ? undefined : await handle.start()),
        signal,
      );
    } catch (error) {
      signal.throwIfAborted();
      const started = this.#in.current().attempt.startedAt !== undefined;
      const outcome = started
        ? ({ type: "lost", neverStarted: false } as const)
        : ({ type: "startFailed" } as const);
      return this.#end({ outcome, message: errorText(error) });
    }
    const failed = new AbortController();
    const waiting = this.#call(
      (handle) => handle.wait({ signal, onChange: (state) => this.#observe(state) }),
      signal,
    ).catch((error: unknown): AttemptResult => {
      failed.abort(error);
      return { outcome: { type: "lost", neverStarted: false }, message: errorText(error) };
    });
    const readSignal = AbortSignal.any([signal, failed.signal]);
    const logProblem = await keepLog(
      this.#in,
      (cursor) => this.#handle?.logs({ cursor, signal: readSignal }) ?? [],
      signal,
    );
    const result = await waiting;
    signal.throwIfAborted();
    this.#end(
      result,
      await this.#handle?.metrics().catch((error: unknown) => ({ problem: errorText(error) })),
      logProblem,
    );
  }

  async stop(signal: AbortSignal): Promise<void> {
    try {
      await this.#call((handle) => handle.stop(), signal);
    } catch (error) {
      signal.throwIfAborted();
      // Ending it here leads on to its removal, which is the other way to stop it.
      this.#end({
        outcome: { type: "stopped" },
        warnings: [`it could not be stopped gently: ${errorText(error)}`],
      });
    }
  }

  async remove(signal: AbortSignal): Promise<void> {
    // Following has done this already, unless the attempt ended some other way.
    await this.#in.ports.log
      .finish(this.#in.key)
      .catch((error: unknown) => this.#in.ports.notify(`the log could not be closed: ${errorText(error)}`));
    try {
      await this.#call((handle) => handle.destroy(), signal);
    } catch (error) {
      signal.throwIfAborted();
      this.#in.ports.notify(`the attempt could not be removed from its environment: ${errorText(error)}`);
    }
    this.#in.emit({ type: "removed" });
  }

  #observe(state: AttemptState): void {
    if (state.phase === "waiting") this.#in.emit({ type: "waiting", reason: this.#mask(state.reason) });
    if (state.phase === "running")
      this.#in.emit({ type: "running", reason: state.reason && this.#mask(state.reason) });
  }

  #end({ outputs: written, ...result }: AttemptResult, usage: Usage = {}, logProblem?: string): void {
    const { outputs: names } = this.#in.task;
    const succeeded = result.outcome.type === "exited" && result.outcome.exitCode === 0;
    const outputs = names && succeeded ? readOutputs(names, written, (text) => this.#mask(text)) : {};
    const masked = {
      ...result,
      message: result.message && this.#mask(result.message),
      warnings: result.warnings?.map((text) => this.#mask(text)),
    };
    this.#in.emit({ type: "ended", result: masked, usage, logProblem, ...outputs });
  }

  #mask(text: string): string {
    return this.#secrets.length === 0 ? text : maskText(this.#secrets, text);
  }

  #call<T>(use: (handle: AttemptHandle) => Promise<T>, signal: AbortSignal): Promise<T> {
    const { ports, current } = this.#in;
    const call = async (): Promise<T> => {
      const { placed } = current().attempt;
      if (!placed) throw new Error("the attempt has no environment yet");
      this.#handle ??= await (await ports.runner(placed.environment)).attach(placed.ref);
      ports.server?.checkLease();
      return await use(this.#handle);
    };
    const onTrouble = (text: string): void => ports.notify(this.#mask(`${text}; trying again`));
    return persist(call, signal, { onTrouble, giveUpAt: Date.now() + ports.persistenceMs });
  }
}
