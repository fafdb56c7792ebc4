// What the server in charge of a cluster's nodes tells the others, which start jobs and scale services too.
import type { FavouredNode } from "../contracts/demand.ts";
import { readSetting, writeSetting } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import type { Post } from "./autoscalers.ts";

/** A stored format. */
interface Bulletin {
  favoured: FavouredNode[];
  /** That of the slowest group, once a node has been seen to start. */
  bootMs?: number;
}

export class Bulletins {
  readonly #store: Store;
  readonly #posts: readonly Post[];
  readonly #stored = new Map<string, Bulletin | undefined>();

  constructor(store: Store, posts: readonly Post[]) {
    this.#store = store;
    this.#posts = posts;
  }

  of(cluster: string): Bulletin | undefined {
    const post = this.#posts.find(({ spec }) => spec.environment === cluster);
    return (post && ownBulletin(post)) ?? this.#stored.get(cluster);
  }

  async exchange(): Promise<void> {
    // Only PostgreSQL can have other servers.
    if (this.#store.database.dialect !== "postgres") return;
    for (const post of this.#posts.filter(({ spec }) => spec.mode === "act")) {
      const { environment } = post.spec;
      const name = `nodes of ${environment}`;
      const [own, text] = [ownBulletin(post), await readSetting(this.#store.sql, name)];
      this.#stored.set(environment, text === undefined ? undefined : (JSON.parse(text) as Bulletin));
      if (own && JSON.stringify(own) !== text) await writeSetting(this.#store.sql, name, JSON.stringify(own));
    }
  }
}

function ownBulletin({ autoscaler, spec }: Post): Bulletin | undefined {
  const report = autoscaler?.idle?.standby ? undefined : autoscaler?.report;
  if (!report) return undefined;
  const times = report.groups.flatMap(({ bootMs }) => bootMs ?? []);
  return {
    favoured: spec.mode === "act" ? report.favoured : [],
    bootMs: times.length > 0 ? Math.max(...times) : undefined,
  };
}
