import { meetsAny, type NodeTerm, ZONE } from "../../snapshot/selectors.ts";
import type { Volume } from "../../snapshot/storage.ts";
import type { Site } from "./site.ts";
import { ATTACHMENTS, type OpenClaim } from "./volumes.ts";

interface Use {
  users: number;
  reach: NodeTerm[][];
  volume?: Volume;
}

/** Who uses each open claim, and the volume or zone that its first Pod has tied it to. */
export class ClaimLedger {
  readonly #resources: ReadonlyMap<string, number>;
  readonly #uses = new Map<string, Use>();
  readonly #taken = new Set<Volume>();

  constructor(resources: ReadonlyMap<string, number>) {
    this.#resources = resources;
  }

  /** `size` is what the Pod takes apart from these claims. */
  whyNot(claims: readonly OpenClaim[], site: Site, size: readonly number[]): string | undefined {
    const chosen = new Set<Volume | undefined>();
    const attachments = [...size];
    for (const claim of claims) {
      const known = this.#uses.get(claim.key);
      if (known && claim.exclusive) return `another Pod has the claim ${claim.key}`;
      const use = known ?? this.#bind(claim, site, chosen);
      if (!use || (known && !reaches(known.reach, site)))
        return `no volume for the claim ${claim.key} is within reach`;
      chosen.add(use.volume);
      const index = this.#resources.get(ATTACHMENTS + claim.driver);
      if (index === undefined || site.attached?.has(claim.key)) continue;
      attachments[index] = (attachments[index] ?? 0) + 1;
      if (attachments[index] > (site.free[index] ?? 0)) return `too few ${ATTACHMENTS}${claim.driver}`;
    }
    return undefined;
  }

  count(claims: readonly OpenClaim[], site: Site, by: 1 | -1): void {
    for (const claim of claims) {
      const use = this.#uses.get(claim.key) ?? this.#bind(claim, site) ?? { users: 0, reach: [] };
      use.users += by;
      if (use.users > 0) this.#uses.set(claim.key, use);
      else this.#uses.delete(claim.key);
      if (use.volume) this.#taken[use.users > 0 ? "add" : "delete"](use.volume);

      site.attached ??= new Map();
      const here = (site.attached.get(claim.key) ?? 0) + by;
      if (here > 0) site.attached.set(claim.key, here);
      else site.attached.delete(claim.key);
      const index = this.#resources.get(ATTACHMENTS + claim.driver);
      if (index !== undefined && here === Math.max(by, 0)) site.free[index] = (site.free[index] ?? 0) - by;
    }
  }

  #bind({ unbound }: OpenClaim, site: Site, chosen?: ReadonlySet<Volume | undefined>): Use | undefined {
    if (!unbound) return { users: 0, reach: [] };
    const volume = unbound.volumes.find(
      (free) => !this.#taken.has(free) && !chosen?.has(free) && reaches(free.affinity, site),
    );
    if (volume) return { users: 0, reach: volume.reach, volume };
    if (!unbound.maker || !reaches(unbound.maker.reach, site)) return undefined;
    // Whether a volume will be zonal shows only once it is made. One zone is right in either case.
    const zone = site.profile.labels[ZONE];
    return {
      users: 0,
      reach: zone ? [[{ matchExpressions: [{ key: ZONE, operator: "In", values: [zone] }] }]] : [],
    };
  }
}

function reaches(reach: readonly NodeTerm[][], { profile }: Site): boolean {
  return reach.every((terms) => meetsAny(terms, profile));
}
