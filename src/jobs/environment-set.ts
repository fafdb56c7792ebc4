import type { EnvBuilder } from "../contracts/env-builder.ts";
import type { EnvRunner, RunnerFeature } from "../contracts/env-runner.ts";
import type { Plugin } from "../contracts/plugin.ts";

/** The named environments, as the core sees them. */
export interface EnvironmentSet {
  readonly names: string[];
  readonly defaultName: string;
  /** Says what is wrong with a name; `undefined` if it is known. */
  unknown(name: string): string | undefined;
  typeOf(name: string): string;
  /** Changes when the environment's configuration does. */
  optionsDigest(name: string): string;
  usesOwnMachine(name: string): Promise<boolean>;
  featuresOf(name: string): Promise<RunnerFeature[]>;
  builderPlugin(name: string): Promise<Plugin<"envBuilder">>;
  builder(name: string): Promise<EnvBuilder>;
  runner(name: string): Promise<EnvRunner>;
}
