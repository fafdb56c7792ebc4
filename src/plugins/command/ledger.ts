import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { errorCode, errorText } from "../../formats/thrown.ts";

const machineNotes = z.object({
  id: z.string(),
  /** What it was told, until `list` shows that. */
  order: z.object({ action: z.enum(["start", "stop"]), at: z.number() }).optional(),
  triedAt: z.number().optional(),
  /** Why its last start failed, until it is seen running. */
  problem: z.string().optional(),
});

const groupNotes = z.object({
  name: z.string(),
  machines: z.array(machineNotes),
  /** Capacity for which no machine would start. */
  unfilled: z.number(),
  failure: z.object({ at: z.number(), code: z.string(), message: z.string() }).optional(),
});

const stored = z.object({ version: z.literal(1), groups: z.array(groupNotes) });

export type MachineNotes = z.output<typeof machineNotes>;
export type GroupNotes = z.output<typeof groupNotes>;

/** What `list` cannot tell, kept across restarts. Without it machines are still switched, so it never throws. */
export class Ledger {
  /** Why the file could not be read or written. */
  problem: string | undefined;
  readonly #file: string;
  #groups: GroupNotes[] = [];
  #saved: string;

  constructor(directory: string) {
    this.#file = join(directory, "machines.json");
    try {
      this.#groups = stored.parse(JSON.parse(readFileSync(this.#file, "utf8"))).groups;
    } catch (error) {
      if (errorCode(error) !== "ENOENT")
        this.problem = `${this.#file} could not be read, and will be replaced`;
    }
    this.#saved = this.#text();
  }

  /** To be changed in place, and then saved. */
  of(name: string): GroupNotes {
    const known = this.#groups.find((group) => group.name === name);
    if (known) return known;
    const added = { name, machines: [], unfilled: 0 };
    this.#groups.push(added);
    return added;
  }

  // Synchronous, so that the saves of two groups cannot cross.
  save(): void {
    const text = this.#text();
    if (text === this.#saved) return;
    try {
      mkdirSync(dirname(this.#file), { recursive: true });
      writeFileSync(`${this.#file}.new`, text, { flush: true });
      renameSync(`${this.#file}.new`, this.#file);
      this.#saved = text;
      this.problem = undefined;
    } catch (error) {
      this.problem = `a restart would forget which machines are starting: ${errorText(error)}`;
    }
  }

  #text(): string {
    const groups = this.#groups.filter(({ machines, failure }) => machines.length > 0 || failure);
    return JSON.stringify({ version: 1, groups });
  }
}
