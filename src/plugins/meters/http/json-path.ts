import type { Reader } from "../../../formats/fields.ts";
import { isMapping } from "../../../formats/validation.ts";

const MOST_NAMED = 20;
const STEP =
  /(?:^|\.)(?<name>[^.[\]]+)|\["(?<quoted>[^"]*)"\]|\[(?<index>\d+)\]|\[\*\]|\[(?<field>[^\]=]+)=(?<equals>[^\]]*)\]/gy;

/** With neither `key` nor `field`, it takes every item. */
interface Step {
  typed: string;
  key?: string;
  field?: string;
  equals?: string;
}

export type JsonPath = Step[];

export const readJsonPath: Reader<JsonPath> = (typed) => {
  const path = typed.replace(/^\$(\.|(?=\[))/, "");
  const steps = [...path.matchAll(STEP)].map(({ 0: text, groups = {} }) => ({
    typed: text,
    key: groups.name ?? groups.quoted ?? groups.index,
    field: groups.field?.trim(),
    equals: groups.equals?.trim().replace(/^(["'])(.*)\1$/, "$2"),
  }));
  if (path && textOf(steps) === path) return { value: steps };
  return {
    error: `"${typed}" is not a path; write it like total.watts, outlets[0].watts or outlets[name=web].watts`,
  };
};

/** The sum of all that the paths lead to. Each part must be there, or the sum would be too low. */
export function sumAt(document: unknown, paths: JsonPath[]): number {
  let sum = 0;
  for (const path of paths) {
    let values = [document];
    for (const step of path) values = values.flatMap((value) => follow(value, step, path));
    for (const value of values) {
      const number = typeof value === "string" && /^\s*\d+(\.\d+)?\s*$/.test(value) ? Number(value) : value;
      if (typeof number !== "number" || !(number >= 0 && number < Infinity))
        throw new Error(`${textOf(path)} is ${described(value)}, not a reading`);
      sum += number;
    }
  }
  return sum;
}

function follow(parent: unknown, { key, field, equals, typed }: Step, path: JsonPath): unknown[] {
  const holder = isMapping(parent) || Array.isArray(parent) ? (parent as Record<string, unknown>) : {};
  const fieldOf = (item: unknown): string => String(isMapping(item) && field ? item[field] : undefined);
  const found =
    key === undefined
      ? Object.values(holder).filter((item) => field === undefined || fieldOf(item) === equals)
      : Object.hasOwn(holder, key)
        ? [holder[key]]
        : [];
  if (found.length > 0) return found;
  const there =
    field === undefined ? described(parent) : `${field}: ${listed(Object.values(holder).map(fieldOf))}`;
  throw new Error(
    `${textOf(path)}: the answer has no ${typed.replace(/^\./, "")}; in that place it has ${there}`,
  );
}

function described(value: unknown): string {
  if (Array.isArray(value)) return `a list of ${value.length}`;
  return isMapping(value) ? `{${listed(Object.keys(value))}}` : JSON.stringify(value).slice(0, 40);
}

function listed(names: string[]): string {
  const shown = names.slice(0, MOST_NAMED).map((name) => name.slice(0, 40));
  return [...shown, ...(names.length > MOST_NAMED ? ["..."] : [])].join(", ");
}

function textOf(path: JsonPath): string {
  return path.map(({ typed }) => typed).join("");
}
