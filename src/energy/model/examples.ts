/** Rows in order of time. NaN is a missing value. */
export interface Examples {
  /** `rising`: more of this feature never lowers the prediction. */
  features: { name: string; values: Float64Array; rising?: boolean }[];
  target: Float64Array;
}

/** An infinite value, as a division by zero leaves it, becomes a missing one. */
export function pickRows({ features, target }: Examples, rows: readonly number[]): Examples {
  const pick = (values: Float64Array): Float64Array =>
    new Float64Array(rows.length).map((_, index) => {
      const value = values[rows[index] ?? 0] ?? Number.NaN;
      return Number.isFinite(value) ? value : Number.NaN;
    });
  return {
    features: features.map((feature) => ({ ...feature, values: pick(feature.values) })),
    target: pick(target),
  };
}

export function rowsWhere(examples: Examples, wanted: (row: number) => boolean): Examples {
  return pickRows(examples, [...examples.target.keys()].filter(wanted));
}

/** A row teaches something if it has the target and a feature. */
export function isUsable({ features, target }: Examples, row: number): boolean {
  return Number.isFinite(target[row]) && features.some(({ values }) => Number.isFinite(values[row]));
}

export function valuesAt(features: Examples["features"], row: number): number[] {
  return features.map(({ values }) => values[row] ?? Number.NaN);
}
