import type { Closable } from "./closable.ts";

/**
 * Answers `{setting: NAME}` and `{secret: NAME}` in the options of the other plugins, before they are created.
 * Both calls only read and may be repeated. An unknown name gives `undefined`; a failure throws.
 */
export interface Config extends Closable {
  setting(name: string): Promise<string | undefined>;
  /** The value is never shown or stored. */
  secret(name: string): Promise<string | undefined>;
}
