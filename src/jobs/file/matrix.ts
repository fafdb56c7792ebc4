import type { Problem } from "../../formats/input-error.ts";
import { suggest } from "../../formats/suggestion.ts";
import type { Matrix } from "./graph-schema.ts";
import { matrixScope } from "./scope.ts";
import { hasExpression, render } from "./template.ts";

/** Before exclusions, so that a matrix is measured without being multiplied out. */
const MOST_COMBINATIONS = 1000;
const LONGEST_LABEL = 100;

export type Combination = Record<string, string>;

/** The last key changes fastest. A task with no matrix has one combination, of nothing. */
export function combinationsOf(matrix: Matrix | undefined): Combination[] {
  const all = Object.entries(matrix?.axes ?? {}).reduce<Combination[]>(
    (partial, [key, values]) => partial.flatMap((rest) => values.map((value) => ({ ...rest, [key]: value }))),
    [{}],
  );
  const exclusions = (matrix?.exclude ?? []).map((entry) => Object.entries(entry));
  return all.filter(
    (values) => !exclusions.some((entry) => entry.every(([key, value]) => values[key] === value)),
  );
}

/** What a run calls them: `test (20, alpine)`, or `test (1)` where the values would not make good names. */
export function nameCombinations(
  task: string,
  matrix: Matrix | undefined,
): { name: string; values: Combination }[] {
  if (!matrix) return [{ name: task, values: {} }];
  const all = combinationsOf(matrix).map((values) => ({ values, label: Object.values(values).join(", ") }));
  const usable = all.filter(({ label }) => label.length <= LONGEST_LABEL && !/\p{Cc}/u.test(label));
  const byValue = new Set(usable.map(({ label }) => label)).size === all.length;
  return all.map(({ values, label }, index) => ({
    name: `${task} (${byValue ? label : index + 1})`,
    values,
  }));
}

export function checkMatrix(matrix: Matrix): Problem[] {
  const axes = Object.entries(matrix.axes);
  if (axes.length === 0) return [{ path: [], message: "list some values, such as `node: [20, 22]`" }];
  if (axes.reduce((product, [, values]) => product * values.length, 1) > MOST_COMBINATIONS) {
    const sizes = axes.slice(0, 20).map(([, values]) => values.length);
    const message = `${sizes.join(" x ")} values are past the limit of ${MOST_COMBINATIONS} combinations, counted before exclusions`;
    return [{ path: [], message }];
  }
  const problems = [
    ...axes.flatMap(([key, values]) =>
      values.flatMap((value, index): Problem[] => {
        const path = [key, index];
        if (hasExpression(value)) return [{ path, message: "expressions do not work in a matrix" }];
        return values.indexOf(value) < index ? [{ path, message: "this value is listed twice" }] : [];
      }),
    ),
    ...matrix.exclude.flatMap((entry, index) => checkExclusion(matrix, entry, ["exclude", index])),
  ];
  if (problems.length > 0 || combinationsOf(matrix).length > 0) return problems;
  return [{ path: ["exclude"], message: "this leaves no combination" }];
}

function checkExclusion({ axes }: Matrix, entry: Combination, path: Problem["path"]): Problem[] {
  return Object.entries(entry).flatMap(([key, value]): Problem[] => {
    const values = Object.hasOwn(axes, key) ? axes[key] : undefined;
    if (values?.includes(value)) return [];
    const message = values
      ? `the matrix has no such value; ${suggest(value, values)}`
      : `the matrix has no such key; ${suggest(key, Object.keys(axes))}`;
    return [{ path: [...path, key], message, atKey: !values }];
  });
}

/** `names` may read the matrix. */
export function environmentsFor(names: string[], values: Combination): string[] {
  return [...new Set(names.map((name) => render(name, matrixScope(values))))];
}
