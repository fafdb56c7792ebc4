import { LRUCache } from "lru-cache";
import { sameUuid } from "./uuid.ts";

// The same UUIDs are compared in each pass of an autoscaler, which would spend a third of its time on that.
const verdicts = new LRUCache<string, boolean>({
  max: 10_000,
  memoMethod: (pair) => sameUuid(...(pair.split("\n") as [string, string])),
});
const keys = new LRUCache<string, string>({ max: 10_000, memoMethod: sortedBytes });

/** Finds those that have a UUID, in whatever byte order, without comparing each with all. */
export class UuidIndex<T> {
  readonly #alike = new Map<string, { item: T; uuid: string }[]>();

  constructor(items: Iterable<T>, uuidOf: (item: T) => string | undefined) {
    for (const item of items) {
      const uuid = uuidOf(item);
      if (uuid === undefined) continue;
      const key = keys.memo(uuid);
      this.#alike.set(key, [...(this.#alike.get(key) ?? []), { item, uuid }]);
    }
  }

  find(uuid: string | undefined): T[] {
    const alike = this.#alike.get(keys.memo(uuid ?? "")) ?? [];
    return alike.flatMap((found) => (verdicts.memo(`${found.uuid}\n${uuid}`) ? [found.item] : []));
  }
}

function sortedBytes(uuid: string): string {
  return (uuid.toLowerCase().match(/[\da-f]{2}/g) ?? []).sort().join("");
}
