import type { EnergyTables } from "../../store/energy-tables.ts";
import type { Sql, Store } from "../../store/store.ts";

export interface Lesson<Model> {
  environment: string;
  name: string;
  /** When it was last looked at, whether or not it changed. */
  at: number;
  model: Model;
}

/** The stored models of one kind, and a copy in memory. */
export class Learned<Model> {
  readonly #kind: EnergyTables["energy_models"]["kind"];
  readonly #known = new Map<string, Lesson<Model>>();
  #readUntil = -1;

  constructor(kind: EnergyTables["energy_models"]["kind"]) {
    this.#kind = kind;
  }

  get(environment: string, name: string): Lesson<Model> | undefined {
    return this.#known.get(`${environment} ${name}`);
  }

  all(): Lesson<Model>[] {
    return [...this.#known.values()];
  }

  /** Takes in what any server has stored since the last call. */
  async refresh(sql: Sql): Promise<void> {
    const rows = await sql
      .selectFrom("energy_models")
      .selectAll()
      .where("kind", "=", this.#kind)
      .where("learned_at", ">", this.#readUntil)
      .execute();
    for (const { environment, name, learned_at: at, model } of rows) {
      this.#known.set(`${environment} ${name}`, { environment, name, at, model: JSON.parse(model) as Model });
      this.#readUntil = Math.max(this.#readUntil, at);
    }
  }

  async save(store: Store, environment: string, name: string, model: Model): Promise<void> {
    const change = { learned_at: Date.now(), model: JSON.stringify(model) };
    await store.writeFleeting((sql) =>
      sql
        .insertInto("energy_models")
        .values({ kind: this.#kind, environment, name, ...change })
        .onConflict((conflict) => conflict.columns(["kind", "environment", "name"]).doUpdateSet(change))
        .execute(),
    );
    this.#known.set(`${environment} ${name}`, { environment, name, at: change.learned_at, model });
  }
}
