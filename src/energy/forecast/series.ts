/** A load in even steps. NaN is a gap. */
export interface Series {
  start: number;
  stepMs: number;
  values: Float64Array;
}

export function formatTime(time: number): string {
  return new Date(time).toISOString().replace(".000Z", "Z");
}
