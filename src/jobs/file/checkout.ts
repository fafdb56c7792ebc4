import * as z from "zod";
import { filledText, flag, mapping } from "../../formats/fields.ts";
import type { Problem } from "../../formats/input-error.ts";
import { keyName } from "./names.ts";

export const OWN_FILES =
  "a server does not read repositories from its own disk; write a URL like https://host/shop.git or git@host:shop.git";

const secret = mapping({ secret: keyName });

const checkout = mapping({
  repo: filledText.describe("An https, http, ssh or git URL. `ebbtide run` also takes a path."),
  ref: filledText.optional().describe("A branch, a tag or a whole commit. Default: the default branch."),
  token: secret.optional().describe("The password for an https URL."),
  user: filledText.optional().describe("The name that goes with `token`. Default: x-access-token."),
  sshKey: secret.optional().describe("A private key with no passphrase, for an ssh URL."),
  knownHosts: filledText.optional().describe("The host's key, as `ssh-keyscan` prints it."),
});

export const checkoutSetting = z
  .union([checkout, flag.pipe(z.literal(false))], {
    error: "write {repo: URL, ref: BRANCH}, or false for none",
  })
  .optional()
  .describe("A repository whose files the task starts with.");

export type CheckoutSettings = z.output<typeof checkout>;

export function isRemote(repo: string): boolean {
  return (
    /^(https?|ssh|git):\/\/[^\s/-]\S*$/.test(repo) || /^(\w[\w.-]*@)?\w[\w.-]*:(?!:|\/\/)\S+$/.test(repo)
  );
}

/** A value that is left out is not known yet. */
export function checkSource(
  { repo, ref }: { repo?: string; ref?: string },
  { token, sshKey }: CheckoutSettings,
): Problem[] {
  const problems: Problem[] = [];
  const refuse = (key: keyof CheckoutSettings, message: string): unknown =>
    problems.push({ path: ["checkout", key], message });
  // Each of these would make it an option or a refspec.
  if (ref !== undefined && (/^[-+]|[\s\p{Cc}:*?~^[\\]|\.\.|@\{|^$/u.test(ref) || ref.length > 255))
    refuse("ref", `${JSON.stringify(ref.slice(0, 80))} is not a branch, a tag or a commit`);
  if (repo === undefined) return problems;
  const url = URL.parse(repo);
  const isWeb = /^https?:$/.test(url?.protocol ?? "");
  if (url?.password)
    refuse("repo", "a password here would be stored and shown; write `token: {secret: NAME}`");
  else if (!isRemote(repo) && /^(?!file:\/\/)[^/]*:/.test(repo))
    refuse("repo", "write a URL like https://host/shop.git or git@host:shop.git");
  if (token && !isWeb) refuse("token", "a token goes with an https URL");
  if (sshKey && (isWeb || !isRemote(repo)))
    refuse("sshKey", "a key goes with an ssh URL, like git@host:shop.git");
  return problems;
}
