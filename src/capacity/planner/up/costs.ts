import { gpusOf } from "../../snapshot/resources.ts";
import type { CostBasis } from "../plan.ts";
import type { Group } from "../situation.ts";
import type { Offer } from "./offers.ts";

export interface Costs {
  basis: CostBasis;
  of(offer: Offer): number;
}

// Among equal sums, fewer nodes win: each carries DaemonSets, and leaves a gap that nothing fits.
const PER_NODE = 1e-5;
// Without prices, a GPU weighs as much as this many cores, and a core as much as 4 GiB.
const CORES_PER_GPU = 16;
const BYTES_PER_CORE = 4 * 2 ** 30;

function basisOf(groups: readonly Group[]): CostBasis {
  if (groups.every(({ pricePerHour }) => pricePerHour !== undefined)) return "price";
  return groups.every(({ watts }) => watts !== undefined) ? "watts" : "waste";
}

/** With the Pods given, the least waste is the least capacity bought. */
export function costsOf(offers: readonly Offer[], basis = basisOf(offers.map(({ group }) => group))): Costs {
  const plain = ({ group, template: { allocatable } }: Offer): number => {
    if (basis !== "waste") return (basis === "price" ? group.pricePerHour : group.watts) ?? 0;
    const { cpu = 0, memory = 0 } = allocatable;
    return cpu / 1000 + memory / BYTES_PER_CORE + (gpusOf(allocatable)?.count ?? 0) * CORES_PER_GPU;
  };
  const toll = PER_NODE * (Math.min(...offers.map(plain).filter((cost) => cost > 0), 1e9) || 1);
  const costs = new Map(offers.map((offer) => [offer, plain(offer) + toll]));
  return { basis, of: (offer) => costs.get(offer) ?? Infinity };
}
