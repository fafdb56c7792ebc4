import {
  type Alias,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  type YAMLMap,
} from "yaml";
import type { Path } from "./input-error.ts";
import { formatBytes } from "./quantity.ts";

const MAX_CHARACTERS = 8 * 2 ** 20;
const MAX_DEPTH = 64;

type Refuse = (offset: number, message: string) => never;

/**
 * Turns parsed YAML into plain data and finds a value's place again, both through aliases and merge keys.
 * The library's own conversion rewrites `3.10` as `3.1`, and counts aliases rather than what they expand to.
 */
export class YamlTree {
  readonly value: unknown;
  readonly #root: unknown;
  readonly #refuse: Refuse;
  readonly #anchors = new Map<string, Node>();
  readonly #targets = new Map<Alias, Node>();
  readonly #entries = new Map<YAMLMap, Map<string, Pair>>();
  readonly #maxValues: number;
  #values = 0;
  #characters = 0;

  constructor(root: unknown, maxValues: number, refuse: Refuse) {
    this.#root = root;
    this.#maxValues = maxValues;
    this.#refuse = refuse;
    this.#link(root, []);
    this.value = this.#convert(root, 0);
  }

  /** With aliases expanded. */
  get valueCount(): number {
    return this.#values;
  }

  /** The offset of the value at `path`, or of the nearest key above it that exists. */
  offsetOf(path: Path, atKey: boolean): number {
    let node = this.#root;
    let offset = offsetOf(node);
    for (const key of path) {
      const parent = this.#resolve(node);
      const pair = isMap(parent) ? this.#entries.get(parent)?.get(String(key)) : undefined;
      node = isSeq(parent) ? parent.items[Number(key)] : pair?.value;
      if (!pair && !node) return offset;
      offset = offsetOf(pair?.key ?? node);
    }
    return !atKey && isScalar(node) && node.source ? offsetOf(node) : offset;
  }

  #resolve(node: unknown): unknown {
    return isAlias(node) ? this.#targets.get(node) : node;
  }

  #link(node: unknown, parents: Node[]): void {
    if (!isNode(node)) return;
    if (parents.length > MAX_DEPTH) this.#tooDeep(node);
    if (isAlias(node)) {
      const target = this.#anchors.get(node.source);
      if (!target) this.#refuse(offsetOf(node), `no anchor &${node.source} comes before this alias`);
      if (parents.includes(target)) this.#refuse(offsetOf(node), `*${node.source} refers to itself`);
      this.#targets.set(node, target);
      return;
    }
    if (node.anchor) this.#anchors.set(node.anchor, node);
    if (isScalar(node)) return;
    const children = isMap(node) ? node.items.flatMap((pair) => [pair.key, pair.value]) : node.items;
    const inside = [...parents, node];
    for (const child of children) this.#link(child, inside);
    if (isMap(node)) this.#entries.set(node, this.#collectEntries(node));
  }

  #collectEntries(map: YAMLMap): Map<string, Pair> {
    const entries = new Map<string, Pair>();
    const merges: unknown[] = [];
    for (const pair of map.items) {
      const key = this.#resolve(pair.key);
      if (!isScalar(key)) this.#refuse(offsetOf(pair.key ?? map), "a key must be text; put quotes around it");
      const name = key.source ?? "";
      if (name === "<<" && key.type === "PLAIN") {
        const source = this.#resolve(pair.value);
        for (const item of isSeq(source) ? source.items : [pair.value]) merges.push(item);
      } else if (entries.has(name)) {
        this.#refuse(offsetOf(pair.key), `the key "${name}" appears twice; remove one`);
      } else {
        entries.set(name, pair);
      }
    }
    for (const merge of merges) {
      const source = this.#resolve(merge);
      if (!isMap(source)) this.#refuse(offsetOf(merge), "<< takes a mapping or a list of mappings");
      for (const [name, pair] of this.#entries.get(source) ?? []) {
        this.#spend(merge, 0);
        if (!entries.has(name)) entries.set(name, pair);
      }
    }
    return entries;
  }

  #convert(item: unknown, depth: number): unknown {
    if (depth > MAX_DEPTH) this.#tooDeep(item);
    const node = this.#resolve(item);
    this.#spend(item, isScalar(node) ? (node.source?.length ?? 0) : 0);
    if (isSeq(node)) return node.items.map((child) => this.#convert(child, depth + 1));
    if (isMap(node)) {
      const entries = [...(this.#entries.get(node) ?? [])];
      return Object.fromEntries(entries.map(([name, pair]) => [name, this.#convert(pair.value, depth + 1)]));
    }
    if (!isScalar(node)) return null;
    const { value, source = "" } = node;
    if (typeof value === "string" || (value === null && source === "")) return value;
    // A value keeps its type only if it can be written back exactly as it was typed.
    return JSON.stringify(value) === source ? value : source;
  }

  #spend(node: unknown, characters: number): void {
    this.#values += 1;
    this.#characters += characters;
    if (this.#values > this.#maxValues || this.#characters > MAX_CHARACTERS) {
      const limits = `${this.#maxValues} values or ${formatBytes(MAX_CHARACTERS)}`;
      this.#refuse(offsetOf(node), `with its aliases expanded, the file is past the limit of ${limits}`);
    }
  }

  #tooDeep(node: unknown): never {
    return this.#refuse(offsetOf(node), `values are nested deeper than the limit of ${MAX_DEPTH}`);
  }
}

function offsetOf(node: unknown): number {
  return isNode(node) ? (node.range?.[0] ?? 0) : 0;
}
