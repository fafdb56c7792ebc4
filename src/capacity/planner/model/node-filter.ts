import { CORDON_TAINT } from "../../snapshot/drain-mark.ts";
import type { PodRules } from "../../snapshot/pod-rules.ts";
import { formatTaint, meetsAny, type NodeTerm, selects, untolerated } from "../../snapshot/selectors.ts";
import type { Profile } from "./site.ts";

export type FixedRules = Pick<PodRules, "nodeSelector" | "nodeAffinity" | "tolerations">;

const CORDON = [{ key: CORDON_TAINT, effect: "NoSchedule" as const }];

/** The rules whose verdict on a node does not depend on what runs there. */
export class NodeFilter {
  readonly id: number;
  readonly #rules: FixedRules;
  readonly #reach: readonly NodeTerm[][];
  readonly #verdicts = new Map<Profile, string>();

  constructor(id: number, rules: FixedRules, reach: readonly NodeTerm[][]) {
    this.id = id;
    this.#rules = rules;
    this.#reach = reach;
  }

  whyNot(profile: Profile): string | undefined {
    let verdict = this.#verdicts.get(profile);
    if (verdict === undefined) this.#verdicts.set(profile, (verdict = this.#judge(profile)));
    return verdict || undefined;
  }

  #judge(profile: Profile): string {
    const { nodeSelector, nodeAffinity, tolerations } = this.#rules;
    const taint = untolerated(profile.taints, tolerations);
    if (taint) return `the taint ${formatTaint(taint)} is not tolerated`;
    if (profile.cordoned && untolerated(CORDON, tolerations)) return "the node is cordoned";
    const missed = nodeSelector.find((required) => !selects([required], profile.labels));
    if (missed) return `the node selector wants ${missed.key}=${missed.values?.[0]}`;
    if (nodeAffinity && !meetsAny(nodeAffinity, profile)) return "the node affinity does not match";
    return this.#reach.every((terms) => meetsAny(terms, profile)) ? "" : "a volume is out of reach";
  }
}
