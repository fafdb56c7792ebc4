// The overrides as the autoscalers see them: a copy, since those go on while the database is away.
import type { Overrides } from "../capacity/controller/overrides.ts";
import { formatTime } from "../formats/time.ts";
import { listOverrides, type Override } from "../store/overrides.ts";
import type { Sql } from "../store/store.ts";
import { Repeater } from "../time/repeating.ts";

const EVERY_MS = 2000;

export class NodeOverrides {
  readonly #sql: Sql;
  #known: Override[] = [];

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  get current(): Overrides {
    const live = this.#known.filter(({ expires_at }) => expires_at > Date.now());
    const all = live.find(({ kind }) => kind === "all");
    const nodes = live.filter(({ kind }) => kind === "node");
    return { all: all && describe(all), nodes: new Map(nodes.map((one) => [one.name, describe(one)])) };
  }

  async refresh(): Promise<void> {
    this.#known = await listOverrides(this.#sql, Date.now());
  }

  /** Takes in what other servers are told. */
  async run(signal: AbortSignal): Promise<void> {
    await new Repeater().run(() => this.refresh(), { everyMs: EVERY_MS, signal, onError: () => undefined });
  }
}

function describe({ kind, action, expires_at, reason }: Override): string {
  const state = `${kind === "all" ? "everything" : "it"} is ${action === "pin" ? "pinned" : "paused"}`;
  return `${state} until ${formatTime(expires_at)}: ${reason}`;
}
