export function clamp(value: number, low: number, high: number): number {
  return value < low ? low : value > high ? high : value;
}

export function mean(values: Float64Array): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += values[index] ?? 0;
  return sum / values.length;
}

export function meanAbsolute(values: Float64Array): number {
  return mean(values.map(Math.abs));
}

/** Interpolates between neighbours. It reorders `values`, and takes linear time. */
export function quantileOf(values: Float64Array, share: number): number {
  const position = share * (values.length - 1);
  const rank = Math.floor(position);
  const below = select(values, rank);
  if (position === rank) return below;
  let above = Infinity;
  for (let index = rank + 1; index < values.length; index++) above = Math.min(above, values[index] ?? 0);
  return below + (above - below) * (position - rank);
}

/** Hoare's selection: what is smaller ends up before `rank`, and what is larger after it. */
function select(values: Float64Array, rank: number): number {
  let low = 0;
  let high = values.length - 1;
  while (low < high) {
    const pivot = values[rank] ?? 0;
    let left = low;
    let right = high;
    while (left <= right) {
      while ((values[left] ?? pivot) < pivot) left++;
      while ((values[right] ?? pivot) > pivot) right--;
      if (left > right) break;
      const held = values[left] ?? 0;
      values[left++] = values[right] ?? 0;
      values[right--] = held;
    }
    if (right < rank) low = left;
    if (rank < left) high = right;
  }
  return values[rank] ?? Number.NaN;
}
