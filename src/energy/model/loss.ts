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
