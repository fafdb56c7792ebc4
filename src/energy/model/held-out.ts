import { type Examples, rowsWhere, valuesAt } from "./examples.ts";

const FOLDS = 5;
const BLOCK_ROWS = 100;

export type Predictor = (values: number[]) => number;
export type Learner = (examples: Examples) => Predictor;

/** Each target less its prediction. */
export function residualsOf(predictor: Predictor, { features, target }: Examples): Float64Array {
  return target.map((value, row) => value - predictor(valuesAt(features, row)));
}

/** Neighbours in time are much alike, so rows are held out in blocks. Few rows make smaller ones, two for a fold. */
export function blockRows(rows: number): number {
  return Math.max(1, Math.min(BLOCK_ROWS, Math.floor(rows / (2 * FOLDS))));
}

/** Each row's residual under a model that saw nothing of its block. */
export function blockResiduals(learn: Learner, examples: Examples): Float64Array {
  const size = blockRows(examples.target.length);
  const foldOf = (row: number): number => Math.floor(row / size) % FOLDS;
  const residuals = new Float64Array(examples.target.length);
  for (let fold = 0; fold < FOLDS; fold++) {
    const predictor = learn(rowsWhere(examples, (row) => foldOf(row) !== fold));
    for (const [row, value] of examples.target.entries()) {
      if (foldOf(row) === fold) residuals[row] = value - predictor(valuesAt(examples.features, row));
    }
  }
  return residuals;
}

/** The residuals from row `first` on, under a model of the rows before it. */
export function laterResiduals(learn: Learner, examples: Examples, first: number): Float64Array {
  return residualsOf(
    learn(rowsWhere(examples, (row) => row < first)),
    rowsWhere(examples, (row) => row >= first),
  );
}
