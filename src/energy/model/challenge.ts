import { type Examples, isUsable, rowsWhere } from "./examples.ts";
import { fitModel, treeLearner } from "./fit.ts";
import { laterResiduals, residualsOf } from "./held-out.ts";
import { estimate, type Model, MODEL_FORMAT } from "./model.ts";
import { meanAbsolute } from "./statistics.ts";

/** Of rows that have the target and a feature. */
export const LEAST_ROWS = 100;

const HELD_OUT_SHARE = 0.2;
const LEAST_HELD_OUT = LEAST_ROWS * HELD_OUT_SHARE;

export interface Incumbent {
  model: Model;
  /** How many of the leading rows it may have trained on. */
  seenRows: number;
}

/** Errors are mean absolute ones, on the same held-out rows. */
export interface Verdict {
  /** Only if the challenger won. It was then trained again on all rows. */
  model?: Model;
  heldOutError: number;
  /** Absent if no model could be compared: there is none for these features, or too few rows are new to it. */
  currentError?: number;
  /** Those that had the target and a feature. */
  rows: number;
}

export function challenge(given: Examples, current: Incumbent | undefined): Verdict {
  const examples = rowsWhere(given, (row) => isUsable(given, row));
  const rows = examples.target.length;
  if (rows < LEAST_ROWS)
    throw new Error(`a model needs ${LEAST_ROWS} rows with values, and there are ${rows}`);
  const errorFrom = (first: number): number => meanAbsolute(laterResiduals(treeLearner(), examples, first));
  const latest = rows - Math.floor(rows * HELD_OUT_SHARE);
  if (!current || !suits(current.model, examples))
    return { model: fitModel(examples), heldOutError: errorFrom(latest), rows };

  const unseen = given.target.filter((_, row) => row >= current.seenRows && isUsable(given, row)).length;
  if (unseen < LEAST_HELD_OUT) return { heldOutError: errorFrom(latest), rows };
  // The challenger gets the older half of what is new, or it would know no more than the current model.
  const first = Math.max(latest, rows - Math.max(LEAST_HELD_OUT, Math.floor(unseen / 2)));
  const heldOutError = errorFrom(first);
  const heldOut = rowsWhere(examples, (row) => row >= first);
  const currentError = meanAbsolute(residualsOf((values) => estimate(current.model, values), heldOut));
  return {
    ...(heldOutError < currentError && { model: fitModel(examples) }),
    heldOutError,
    currentError,
    rows,
  };
}

function suits({ format, features }: Model, examples: Examples): boolean {
  return (
    format === MODEL_FORMAT &&
    features.length === examples.features.length &&
    features.every(({ name }, index) => name === examples.features[index]?.name)
  );
}
