import { sameUuid } from "./uuid.ts";

/** Finds those that have a UUID, in whatever byte order, without comparing each with all. */
export class UuidIndex<T> {
  readonly #alike = new Map<string, { item: T; uuid: string }[]>();

  constructor(items: Iterable<T>, uuidOf: (item: T) => string | undefined) {
    for (const item of items) {
      const uuid = uuidOf(item);
      if (uuid === undefined) continue;
      const key = sortedBytes(uuid);
      this.#alike.set(key, [...(this.#alike.get(key) ?? []), { item, uuid }]);
    }
  }

  find(uuid: string | undefined): T[] {
    const alike = this.#alike.get(sortedBytes(uuid ?? "")) ?? [];
    return alike.flatMap((found) => (sameUuid(found.uuid, uuid) ? [found.item] : []));
  }
}

function sortedBytes(uuid: string): string {
  return (uuid.toLowerCase().match(/[\da-f]{2}/g) ?? []).sort().join("");
}
