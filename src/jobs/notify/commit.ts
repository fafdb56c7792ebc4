import * as z from "zod";

export interface Commit {
  /** As a browser or git is given it. It only picks a repository, and is never called. */
  repository: string;
  sha: string;
  /** A branch or a tag. */
  ref?: string;
}

const sha = z.string().regex(/^(?!0+$)([\da-f]{40}|[\da-f]{64})$/);
const short = z.string().max(1000);
const ref = short.transform((full) => full.replace(/^refs\/(heads|tags)\//, ""));
const onGitHub = z.object({ html_url: short }).transform(({ html_url }) => html_url);
const onGitLab = z.object({ web_url: short }).transform(({ web_url }) => web_url);

// Not a push's `after`, which for an annotated tag names the tag and no commit.
const payloads: z.ZodType<Commit> = z.union([
  z
    .object({ repository: onGitHub, ref, head_commit: z.object({ id: sha }) })
    .transform((push) => ({ repository: push.repository, sha: push.head_commit.id, ref: push.ref })),
  z
    .object({ repository: onGitHub, pull_request: z.object({ head: z.object({ sha, ref }) }) })
    .transform(({ repository, pull_request }) => ({ repository, ...pull_request.head })),
  z
    .object({ repository: onGitHub, merge_group: z.object({ head_sha: sha }) })
    .transform(({ repository, merge_group }) => ({ repository, sha: merge_group.head_sha })),
  z
    .object({ project: onGitLab, ref, checkout_sha: sha })
    .transform((push) => ({ repository: push.project, sha: push.checkout_sha, ref: push.ref })),
  z
    .object({
      object_attributes: z.object({
        source: onGitLab,
        source_branch: ref,
        last_commit: z.object({ id: sha }),
      }),
    })
    .transform(({ object_attributes: request }) => ({
      repository: request.source,
      sha: request.last_commit.id,
      ref: request.source_branch,
    })),
]);

/** The commit of a push, or of a pull or merge request. A deleted branch has none. */
export function commitInPayload(payload: unknown): Commit | undefined {
  return payloads.safeParse(payload).data;
}

/** Reads `https://host/team/shop.git`, `ssh://git@host/team/shop` and `git@host:team/shop.git` alike. */
export function locateRepository(address: string): { host: string; path: string } | undefined {
  const url = URL.parse(address.replace(/^(?:[^@/]+@)?([^:/]+):(?!\/\/)\/?/, "ssh://$1/"));
  const path = url?.pathname.replace(/(\.git)?\/*$/, "").slice(1) ?? "";
  return url?.hostname && /^[\w.+-]+(\/[\w.+-]+)+$/.test(path) && !/(^|\/)\.+(\/|$)/.test(path)
    ? { host: url.hostname.toLowerCase(), path }
    : undefined;
}
