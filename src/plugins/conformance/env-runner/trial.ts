import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import type { AttemptResult, AttemptSpec, Step } from "../../../contracts/attempt.ts";
import type { AttemptHandle, EnvRunner } from "../../../contracts/env-runner.ts";
import type { Json } from "../../../contracts/json.ts";
import type { LogBatch, LogEntry } from "../../../contracts/log-entry.ts";

export interface EnvRunnerSubject {
  /** Called again with the same installation to stand for a restart. */
  open(installation: string): EnvRunner | Promise<EnvRunner>;
  /** What the environment's builder prepares for a plain task. */
  template: Json;
  /** An image with BusyBox's tools, where the runner needs one. */
  image?: string;
  /** Whether it hands back a task's `outputs`. */
  outputs?: boolean;
  /** Whether it has the feature `files`. */
  files?: boolean;
  /** Whether it has the feature `services`. */
  services?: boolean;
}

type Script = string | (Partial<Step> & { script: string });

export interface Transcript {
  bytes: Buffer;
  text: string;
  /** All entries but output. */
  marks: LogEntry[];
  cursor?: string;
}

/** One case's runners and attempts. */
export class Trial {
  readonly image: string | undefined;
  readonly #subject: EnvRunnerSubject;
  readonly #installation = `conformance-${randomBytes(5).toString("hex")}`;
  #runner: Promise<EnvRunner> | undefined;

  constructor(subject: EnvRunnerSubject) {
    this.#subject = subject;
    this.image = subject.image;
  }

  runner(): Promise<EnvRunner> {
    return (this.#runner ??= Promise.resolve(this.#subject.open(this.#installation)));
  }

  /** A trial of another installation in the same environment. */
  neighbour(): Trial {
    return new Trial(this.#subject);
  }

  spec(scripts: Script[], more: Partial<AttemptSpec> = {}): AttemptSpec {
    const steps = scripts.map(
      (script): Step => ({
        name: "step",
        when: "success",
        ...(typeof script === "string" ? { script } : script),
      }),
    );
    return {
      id: randomBytes(6).toString("hex"),
      names: { job: "conformance", run: "run", task: "main" },
      template: this.#subject.template,
      image: this.image,
      resources: {},
      env: {},
      work: { steps },
      gracePeriodMs: 2000,
      startTimeoutMs: 120_000,
      ...more,
    };
  }

  async create(scripts: Script[], more?: Partial<AttemptSpec>): Promise<AttemptHandle> {
    return await (await this.runner()).create(this.spec(scripts, more));
  }

  async start(scripts: Script[], more?: Partial<AttemptSpec>): Promise<AttemptHandle> {
    const handle = await this.create(scripts, more);
    await handle.start();
    return handle;
  }

  async run(scripts: Script[], more?: Partial<AttemptSpec>): Promise<Transcript & AttemptResult> {
    return await finish(await this.start(scripts, more));
  }

  /** Closes the runner, and finds the attempt with a new one from nothing but its stored ref. */
  async restart(handle: AttemptHandle): Promise<AttemptHandle> {
    await (await this.runner()).close?.();
    this.#runner = undefined;
    return await (await this.runner()).attach(JSON.parse(JSON.stringify(handle.ref)) as Json);
  }

  async close(): Promise<void> {
    const runner = await this.runner();
    for (const { ref } of await runner.list()) await (await runner.attach(ref)).destroy();
    await runner.close?.();
  }
}

/** Reads to the end, or to the first cursor at which `enough` holds. */
export async function read(
  log: AsyncIterable<LogBatch>,
  enough?: (sofar: Transcript) => boolean,
): Promise<Transcript> {
  const chunks: Uint8Array[] = [];
  const marks: LogEntry[] = [];
  let latest: string | undefined;
  const transcript = (): Transcript => {
    const bytes = Buffer.concat(chunks);
    return { bytes, text: bytes.toString(), marks, cursor: latest };
  };
  for await (const { entries, cursor } of log) {
    for (const entry of entries) {
      if (entry.type === "output") chunks.push(entry.data);
      else if (entry.type !== "warning") marks.push(entry);
    }
    latest = cursor ?? latest;
    if (cursor !== undefined && enough?.(transcript())) return transcript();
  }
  assert.ok(!enough, `the log ended too soon: ${transcript().text.slice(-200)}`);
  return transcript();
}

export async function readUntil(handle: AttemptHandle, text: string): Promise<Transcript> {
  return await read(handle.logs(), (sofar) => sofar.text.includes(text));
}

export async function finish(handle: AttemptHandle, cursor?: string): Promise<Transcript & AttemptResult> {
  const [transcript, result] = await Promise.all([read(handle.logs({ cursor })), handle.wait()]);
  return { ...transcript, ...result };
}

export function exitCodeOf({ outcome, message }: AttemptResult): number {
  assert.ok(outcome.type === "exited", `expected an exit, but the outcome is ${outcome.type}: ${message}`);
  return outcome.exitCode;
}
