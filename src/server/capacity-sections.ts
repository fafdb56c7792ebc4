// The configuration's `providers`, `nodeGroups` and `autoscalers`.
import * as z from "zod";
import { type GroupSpec, headroom, nodeGroups } from "../capacity/group-schema.ts";
import { checkSettings, settingsShape } from "../capacity/settings.ts";
import { filledText, mapping, namedEntries, oneOrMore, section } from "../formats/fields.ts";
import type { Problem } from "../formats/input-error.ts";
import { suggest } from "../formats/suggestion.ts";

const providerName = z.string().regex(/^[A-Za-z\d][\w.-]{0,62}$/, "use up to 63 letters, digits, _, - and .");

const autoscaler = mapping({
  mode: z.enum(["observe", "act"]).optional(),
  providers: oneOrMore(filledText).optional(),
  headroom,
  ...settingsShape,
}).superRefine(checkSettings);

export const capacitySections = {
  providers: section(namedEntries(providerName, section(z.looseObject({ type: filledText.optional() })))),
  nodeGroups,
  /** By the name of the environment whose cluster it looks after. */
  autoscalers: section(namedEntries(z.string(), section(autoscaler))),
};

type Sections = z.output<z.ZodObject<typeof capacitySections>>;

export interface AutoscalerSpec extends Omit<z.output<typeof autoscaler>, "providers"> {
  environment: string;
  providers: string[];
  groups: GroupSpec[];
}

/** Groups or providers alone stand for one that observes the built-in `kubernetes`. */
export function autoscalersIn({ autoscalers, providers, nodeGroups: groups }: Sections): AutoscalerSpec[] {
  const written = Object.entries(autoscalers);
  if (written.length === 0 && groups.length + Object.keys(providers).length > 0)
    written.push(["kubernetes", autoscaler.parse({})]);
  const isOnly = written.length === 1;
  return written.map(([environment, own]) => {
    const ours = groups.filter((group) => (group.environment ?? (isOnly && environment)) === environment);
    const implied = isOnly ? Object.keys(providers) : ours.flatMap(({ provider }) => provider ?? []);
    return { ...own, environment, groups: ours, providers: [...new Set(own.providers ?? implied)] };
  });
}

export function checkCapacity(sections: Sections): Problem[] {
  const specs = autoscalersIn(sections);
  const problems: Problem[] = [];
  const known = Object.keys(sections.providers);
  const taken = new Set<string>();
  for (const { environment, providers, mode } of specs) {
    const path = ["autoscalers", environment];
    for (const name of providers) {
      if (sections.autoscalers[environment]?.providers && !known.includes(name))
        problems.push({
          path: [...path, "providers"],
          message: `there is no provider "${name}"; ${suggest(name, known)}`,
        });
      if (taken.has(name))
        problems.push({ path, atKey: true, message: `the provider ${name} already serves another cluster` });
      taken.add(name);
    }
    if (mode === "act" && providers.length === 0)
      problems.push({
        path: [...path, "mode"],
        message: "to act it needs a provider; add one under `providers`",
      });
  }
  for (const [index, group] of sections.nodeGroups.entries()) {
    const refuse = (key: string, message: string): number =>
      problems.push({ path: ["nodeGroups", index, key], message });
    const spec = specs.find(({ groups }) => groups.includes(group));
    const names = specs.map(({ environment }) => environment);
    if (!spec)
      refuse(
        "environment",
        `name the environment of one of the autoscalers; ${suggest(group.environment ?? "", names)}`,
      );
    else if (
      group.provider !== undefined &&
      !(known.includes(group.provider) && spec.providers.includes(group.provider))
    )
      refuse(
        "provider",
        `its autoscaler has no provider "${group.provider}"; ${suggest(group.provider, known)}`,
      );
  }
  return problems;
}
