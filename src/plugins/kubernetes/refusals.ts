const REMEDIES: [RegExp, string][] = [
  [/violates PodSecurity "restricted/, "set `podSecurity: restricted` on the environment"],
  [/must specify/, "set `resources` and `resources.limits` in the job, or in the environment's defaults"],
  [/cannot \w+ resource/, "`ebbtide doctor` lists the missing rights"],
  [/namespaces "[^"]*" not found/, "create it, or set the environment's `namespace`"],
];

/** What to do about the cluster's refusal of a Pod or its Secret, where that is known. */
export function remedyFor(message: string): string | undefined {
  return REMEDIES.find(([pattern]) => pattern.test(message))?.[1];
}
