/** `measured` by a meter, `modelled` by a curve learned from a meter, or `estimated` by any other curve. */
export type Quality = "measured" | "modelled" | "estimated";

/** What a machine draws. It never falls. */
export interface PowerCurve {
  /** At even steps of CPU use, from none to all. The first is the idle draw. There are at least two. */
  watts: number[];
  quality: Exclude<Quality, "measured">;
  /** Where it comes from, in words. */
  source: string;
  /** It is an average for machines of that size, and says nothing of this one. */
  isGeneric?: boolean;
}

/** `use` is the share of the machine's CPUs, from 0 to 1. */
export function wattsAt({ watts }: Pick<PowerCurve, "watts">, use: number): number {
  const place = Math.min(1, Math.max(0, use)) * (watts.length - 1);
  const [below = 0, above = below] = watts.slice(Math.floor(place));
  return below + (above - below) * (place % 1);
}
