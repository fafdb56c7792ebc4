// The destinations that an admin has named, and which jobs may use them.
import * as z from "zod";
import { filledText, namedEntries, oneOrMore, positiveDuration, section } from "../../formats/fields.ts";
import type { Problem } from "../../formats/input-error.ts";
import { suggest } from "../../formats/suggestion.ts";
import { jobPattern, reaches } from "../reach.ts";
import type { NotifySettings } from "./settings.ts";

/** The other keys belong to its type, and may hold secrets. */
const entry = z.looseObject({
  type: z.enum(["webhook", "slack", "email", "github", "gitlab"]),
  jobs: oneOrMore(jobPattern).optional().describe("Only these may use it; a * at the end matches any rest."),
  environments: oneOrMore(filledText)
    .optional()
    .describe("Only jobs whose environments are all among these."),
  retryFor: positiveDuration.prefault("24h").describe("How long a notification is tried again."),
});

export const directorySchema = section(
  namedEntries(z.string().regex(/^[\w.-]{1,63}$/, "use up to 63 letters, digits, _, - and ."), entry),
);

export type DirectoryEntry = z.output<typeof entry>;
export type Directory = Record<string, DirectoryEntry>;

interface User {
  job: string;
  environments: string;
}

/** The entry, or why the job cannot use it in this way. */
export function lookUp(
  directory: Directory,
  name: string,
  user: User,
  isForCommit: boolean,
): DirectoryEntry | { refused: string } {
  const granted = new Map(Object.entries(directory).filter(([, grant]) => reaches(grant, user)));
  const found = granted.get(name);
  if (!found) {
    const remedy =
      granted.size > 0
        ? suggest(name, [...granted.keys()])
        : "an admin can name one under `notifications` in the configuration";
    return { refused: `there is no destination "${name}" for ${user.job}; ${remedy}` };
  }
  if (isForCommit === (found.type === "github" || found.type === "gitlab")) return found;
  return {
    refused: `${name} is of the type ${found.type}, so it goes under \`${isForCommit ? "notify" : "commitStatus"}\``,
  };
}

export function checkDestinations(
  directory: Directory,
  { notify = [], commitStatus }: NotifySettings,
  user: User,
): Problem[] {
  const uses = [
    ...notify.map(({ to }, index) => ({ path: ["notify", index], name: to, isForCommit: false })),
    ...(commitStatus === undefined
      ? []
      : [{ path: ["commitStatus"], name: commitStatus, isForCommit: true }]),
  ];
  return uses.flatMap(({ path, name, isForCommit }) => {
    const found = lookUp(directory, name, user, isForCommit);
    return "type" in found ? [] : [{ path, message: found.refused }];
  });
}
