import { errorText } from "../formats/thrown.ts";
import type { Journal } from "../contracts/journal.ts";
import type { Lease } from "../store/lease.ts";
import type { DataDirectory } from "./data-directory.ts";

/** Knows whether new work can be stored. Renewing the lease is its test of the database. */
export class Health {
  readonly #lease: Lease;
  readonly #data: DataDirectory;
  readonly #journal: Journal;
  #found: string | undefined;

  constructor(lease: Lease, data: DataDirectory, journal: Journal) {
    this.#lease = lease;
    this.#data = data;
    this.#journal = journal;
  }

  get trouble(): string | undefined {
    return this.#found ?? (this.#lease.term ? undefined : "the database does not answer");
  }

  async check(): Promise<void> {
    const [disk, database] = await Promise.all([
      this.#data
        .shortage()
        .catch((error: unknown) => `the data directory cannot be used: ${errorText(error)}`),
      this.#lease.renew().catch((error: unknown) => `the database cannot be used: ${errorText(error)}`),
    ]);
    const found = disk ?? database ?? undefined;
    if (found !== undefined && this.#found === undefined)
      this.#journal.error({ cause: found }, "no new work is started; running jobs go on");
    if (found === undefined && this.#found !== undefined)
      this.#journal.info({}, "storage works again; new work is started");
    this.#found = found;
  }
}
