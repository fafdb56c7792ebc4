import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Notice } from "../notice.ts";

export interface Letter {
  /** The same in every try, so that a receiver can drop a repeat. */
  id: string;
  /** When the event was recorded. */
  at: number;
  notice: Notice;
  runUrl: string | undefined;
}

/** Both throw an `EnvironmentError`, whose kind says whether to try again, and whose words hold no secret. */
export interface Sender {
  /** May give a remark on a delivery that worked only in part. */
  send(letter: Letter, signal: AbortSignal): Promise<string | void>;
  /** Finds out what it can without sending anything, and says what that was. */
  check(signal: AbortSignal): Promise<string>;
}

export interface DestinationType<Options = unknown> {
  options: StandardSchemaV1<unknown, Options>;
  open(options: Options, baseDirectory: string): Sender;
}
