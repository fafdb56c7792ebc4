import type { Examples } from "../../src/energy/model/examples.ts";

export interface Draws {
  uniform(this: void): number;
  normal(this: void): number;
}

export interface Recipe {
  width: number;
  target(this: void, x: number[], draws: Draws): number;
  /** The share of feature values that go missing once the target is made. */
  gaps?: number;
}

/** Friedman's first test function, scaled to watts. Five of its ten features tell nothing. */
export function friedman(noise: number): Recipe {
  return {
    width: 10,
    target: ([a = 0, b = 0, c = 0, d = 0, e = 0], { normal }) =>
      100 + 100 * Math.sin(Math.PI * a * b) + 200 * (c - 0.5) ** 2 + 100 * d + 50 * e + noise * normal(),
  };
}

/** Features named x0, x1 and so on, each uniform from 0 to 1. */
export function synthetic({ width, target, gaps = 0 }: Recipe, rows: number, seed: number): Examples {
  let state = seed * 7919;
  const uniform = (): number => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const normal = (): number => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const inputs = Array.from({ length: rows }, () => Array.from({ length: width }, uniform));
  return {
    target: Float64Array.from(inputs, (x) => target(x, { uniform, normal })),
    features: Array.from({ length: width }, (_, index) => ({
      name: `x${index}`,
      values: Float64Array.from(inputs, (x) => (uniform() < gaps ? Number.NaN : (x[index] ?? 0))),
    })),
  };
}

export function rootMeanSquare(residuals: Float64Array): number {
  return Math.sqrt(residuals.reduce((sum, residual) => sum + residual ** 2, 0) / residuals.length);
}
