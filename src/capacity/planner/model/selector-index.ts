import { type Labels, type Selector, selects } from "../../snapshot/selectors.ts";

/** Finds the selectors that match some labels without trying them all. */
export class SelectorIndex<T> {
  readonly #byLabel = new Map<string, Map<string, [Selector, T][]>>();
  readonly #others: [Selector, T][] = [];

  add(selector: Selector, item: T): void {
    if (selector === null) return;
    // Many selectors may share a label such as `team`, so take the one with the fewest so far.
    const crowd = ({ key, values }: { key: string; values?: string[] | null }): number =>
      this.#byLabel.get(key)?.get(values?.[0] ?? "")?.length ?? 0;
    const [anchor] = selector.filter(({ operator }) => operator === "In").sort((a, b) => crowd(a) - crowd(b));
    if (!anchor) return void this.#others.push([selector, item]);
    const byValue = this.#byLabel.get(anchor.key) ?? new Map<string, [Selector, T][]>();
    this.#byLabel.set(anchor.key, byValue);
    for (const value of new Set(anchor.values))
      byValue.set(value, [...(byValue.get(value) ?? []), [selector, item]]);
  }

  find(labels: Labels): T[] {
    const found: T[] = [];
    const tryAll = (entries: [Selector, T][] = []): void => {
      for (const [selector, item] of entries) if (selects(selector, labels)) found.push(item);
    };
    tryAll(this.#others);
    if (this.#byLabel.size > 0)
      for (const key in labels) tryAll(this.#byLabel.get(key)?.get(labels[key] ?? ""));
    return found;
  }
}
