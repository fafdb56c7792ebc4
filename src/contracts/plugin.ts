import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Config } from "./config.ts";
import type { EnvBuilder } from "./env-builder.ts";
import type { EnvRunner, RunnerFeature } from "./env-runner.ts";
import type { Log } from "./log.ts";
import type { Meter } from "./meter.ts";
import type { Metric } from "./metric.ts";
import type { NodeProvider } from "./provider.ts";
import type { Queue } from "./queue.ts";
import type { Scheduler } from "./scheduler.ts";

export interface PluginKinds {
  config: Config;
  envBuilder: EnvBuilder;
  envRunner: EnvRunner;
  log: Log;
  meter: Meter;
  metric: Metric;
  provider: NodeProvider;
  queue: Queue;
  scheduler: Scheduler;
}

export type PluginKind = keyof PluginKinds;

export interface PluginContext {
  /** Goes on everything that the plugin makes elsewhere. A plugin removes only what carries it. */
  installation: string;
  /** A folder for this instance alone, the same after a restart. The plugin creates it if it needs it. */
  stateDirectory: string;
  /** What relative paths in the options start from. */
  baseDirectory: string;
  /** Absent in a command such as `run`, which stores nothing. */
  server?: ServerContext;
}

export interface ServerContext {
  /** Set where the server uses PostgreSQL. Other servers may then share it, but not the state directory. */
  databaseUrl?: string;
  /** Gives the first value that this instance ever offered under the name, on any server. "" is no offer. */
  pin(name: string, value: string): Promise<string>;
}

/**
 * A module's default export is a plugin or a list of them. A type of environment is an `envBuilder` and an
 * `envRunner` in one module; both get the environment's options. Plugins never call each other.
 */
export interface Plugin<Kind extends PluginKind = PluginKind, Options = unknown> {
  kind: Kind;
  name: string;
  /** Any Standard Schema, such as zod's. Without one, the options are passed on as they were written. */
  options?: StandardSchemaV1<unknown, Options>;
  /** For an `envBuilder`: what a job may write under `platform.<name>`. */
  jobSettings?: StandardSchemaV1;
  /** For an `envRunner` whose work runs on Ebbtide's own machine: it is for admins, and tied to its server. */
  usesOwnMachine?: boolean;
  /** For an `envRunner`: `files` promises `putFiles` and `getFiles`, and `services` that it runs them. */
  features?: RunnerFeature[];
  /** Must be quick: connect at first use, so that one dead system holds up no other. */
  create(options: Options, context: PluginContext): PluginKinds[Kind] | Promise<PluginKinds[Kind]>;
}
