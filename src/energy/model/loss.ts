import { mean, quantileOf } from "./statistics.ts";

export interface Loss {
  /** Writes which way, and how hard, each residual pulls. */
  gradients(residuals: Float64Array, into: Float64Array): void;
  /** The constant that fits these residuals best. It may reorder them. */
  centre(residuals: Float64Array): number;
}

export const SQUARED: Loss = { gradients: (residuals, into) => into.set(residuals), centre: mean };

export function quantileLoss(share: number): Loss {
  return {
    gradients(residuals, into) {
      for (let row = 0; row < residuals.length; row++) {
        const residual = residuals[row] ?? 0;
        into[row] = Number(residual > 0) * share + Number(residual < 0) * (share - 1);
      }
    },
    centre: (residuals) => quantileOf(residuals, share),
  };
}

export const ABSOLUTE = quantileLoss(0.5);

/** Normal noise has this ratio of its root mean square to its mean size at 1.25, and Laplace's at 1.41. */
const EQUALLY_LIKELY = Math.sqrt((2 * Math.E) / Math.PI);

/** Squared loss learns most from normal noise, and absolute loss from noise with long tails. */
export function likelierLoss(residuals: Float64Array): Loss {
  let [sizes, squares] = [0, 0];
  for (let row = 0; row < residuals.length; row++) {
    const residual = residuals[row] ?? 0;
    sizes += Math.abs(residual);
    squares += residual * residual;
  }
  return Math.sqrt(squares * residuals.length) < EQUALLY_LIKELY * sizes ? SQUARED : ABSOLUTE;
}
