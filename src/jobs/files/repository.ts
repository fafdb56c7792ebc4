// Fetches one commit of a repository, on Ebbtide's own machine.
import { mkdir, mkdtemp, readdir, rm, stat, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { readTar, type TarEntry } from "../../formats/tar.ts";
import { errorText } from "../../formats/thrown.ts";
import { sleep } from "../../time/waiting.ts";
import { isRemote, OWN_FILES } from "../file/checkout.ts";
import { git, type GitCall, streamGit } from "./git.ts";
import { sizeLimit } from "./intake.ts";
import type { CheckoutPlan } from "./plan.ts";

const PAUSES_MS = [1000, 2000, 4000];
const MEASURE_EVERY_MS = 500;
const MAY_PASS =
  /could not resolve|connect(ion)? (to|refused|reset|timed out|closed)|timed out|too slow|early EOF|hung up|RPC failed|empty reply|error: (429|5\d\d)/i;
const NO_SUCH_REF = /couldn't find remote ref|not our ref/;
const UNAUTHORIZED = /could not read (Username|Password)|Authentication failed|Permission denied \(/;
// All that git gets of a server's environment.
const NETWORK_VARIABLES = /^(PATH|(https?|all|no)_proxy|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/i;
// They would change the files, and a checkout is no release archive.
const ATTRIBUTES = "* -export-ignore -export-subst -filter\n";
const ANSWER = `!f() { printf 'username=%s\\npassword=%s\\n' "$EBBTIDE_GIT_USER" "$EBBTIDE_GIT_TOKEN"; }; f`;

export interface Fetch {
  checkout: CheckoutPlan;
  /** Takes the place of the ref. */
  commit: string | undefined;
  /** The job is the user's own: it may name a path, and use that user's git settings and keys. */
  isOwn: boolean;
  maxBytes: number;
  scratch: string;
  signal: AbortSignal;
}

export async function withCommit<T>(
  fetch: Fetch,
  use: (commit: string, entries: AsyncIterable<TarEntry>) => Promise<T>,
): Promise<T> {
  const { checkout, isOwn, scratch, signal } = fetch;
  if (!isOwn && !isRemote(checkout.repo)) throw new Error(OWN_FILES);
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(scratch, "git-"));
  try {
    const repository = join(folder, "repository");
    const call = {
      cwd: folder,
      env: { ...(await environmentOf(fetch, folder)), GIT_DIR: repository },
      signal,
    };
    await git(["init", "--quiet", "--bare", "--template="], call);
    await mkdir(join(repository, "info"));
    await writeFile(join(repository, "info", "attributes"), ATTRIBUTES);
    await download(fetch, call, join(repository, "objects"));
    const commit = (await git(["rev-parse", "--verify", "FETCH_HEAD^{commit}"], call)).trim();
    return await use(commit, readTar(streamGit(["archive", "--format=tar", commit], call)));
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function download(
  { checkout, commit, maxBytes, signal }: Fetch,
  call: GitCall,
  objects: string,
): Promise<void> {
  const tooLarge = new AbortController();
  const measure = async (): Promise<void> => {
    const names = await readdir(objects, { recursive: true });
    const sizes = await Promise.all(names.map(async (name) => (await stat(join(objects, name))).size));
    if (sizes.reduce((sum, size) => sum + size, 0) > maxBytes)
      tooLarge.abort(new Error(`the download is past ${sizeLimit(maxBytes)}`));
  };
  // A file that git renames meanwhile only puts the measuring off.
  const watch = setInterval(() => void measure().catch(() => undefined), MEASURE_EVERY_MS);
  const { repo, ref } = checkout;
  const source = isRemote(repo) || repo.startsWith("file://") ? repo : resolve(repo);
  try {
    for (let [pauses, depth] = [[...PAUSES_MS], ["--depth=1"]]; ; ) {
      try {
        const args = [
          "fetch",
          "--quiet",
          "--no-tags",
          "--no-recurse-submodules",
          ...depth,
          "--",
          source,
          commit ?? ref,
        ];
        await git(args, { ...call, signal: AbortSignal.any([signal, tooLarge.signal]) });
        return;
      } catch (error) {
        const said = errorText(error);
        if (depth.length > 0 && said.includes("does not support shallow")) depth = [];
        else if (MAY_PASS.test(said) && !NO_SUCH_REF.test(said) && pauses.length > 0)
          await sleep(pauses.shift() ?? 0, signal);
        else throw new Error(`${said}${hintFor(said, checkout)}`, { cause: error });
      }
    }
  } finally {
    clearInterval(watch);
  }
}

function hintFor(said: string, { ref, token, sshKey }: CheckoutPlan): string {
  if (said.includes("Host key verification failed")) return "; put the host's key in checkout.knownHosts";
  if (UNAUTHORIZED.test(said))
    return (token ?? sshKey)
      ? "; check the secret"
      : "; a private repository needs checkout.token or checkout.sshKey";
  return /^[\da-f]{7,39}$/.test(ref) ? "; a commit must be written in full" : "";
}

async function environmentOf({ checkout, isOwn }: Fetch, folder: string): Promise<NodeJS.ProcessEnv> {
  const { repo, user, token, sshKey, knownHosts } = checkout;
  const settings = [
    ["tar.umask", "022"],
    ["core.autocrlf", "false"],
    ["fetch.unpackLimit", "1"],
    ["maintenance.auto", "false"],
    ["http.lowSpeedLimit", "1"],
    ["http.lowSpeedTime", "120"],
    // For this host alone, so that a redirect cannot take the token elsewhere.
    ...(token === undefined
      ? []
      : [
          ["credential.helper", ""],
          [`credential.${new URL(repo).origin}.helper`, ANSWER],
        ]),
  ];
  const ssh = ["ssh -o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=30"];
  if (!isOwn) ssh.push("-F /dev/null -o StrictHostKeyChecking=yes");
  // ssh finds the home directory, and the server's own keys in it, even without HOME.
  if (!isOwn && sshKey === undefined) ssh.push("-o PubkeyAuthentication=no");
  if (sshKey !== undefined) {
    await writeFile(join(folder, "key"), asLines(sshKey), { mode: 0o600 });
    ssh.push('-o IdentitiesOnly=yes -o IdentityAgent=none -i "$EBBTIDE_GIT_FOLDER/key"');
  }
  if (!isOwn || knownHosts !== undefined) {
    await writeFile(join(folder, "hosts"), asLines(knownHosts));
    ssh.push(`-o "UserKnownHostsFile='$EBBTIDE_GIT_FOLDER/hosts'"`);
  }
  const inherited = Object.entries(process.env).filter(([name]) => isOwn || NETWORK_VARIABLES.test(name));
  return {
    ...Object.fromEntries(inherited),
    ...(!isOwn && { HOME: folder, GIT_CONFIG_NOSYSTEM: "1", GIT_ALLOW_PROTOCOL: "https:http:ssh:git" }),
    ...(ssh.length > 1 && { GIT_SSH_COMMAND: ssh.join(" ") }),
    LC_ALL: "C",
    GIT_TERMINAL_PROMPT: "0",
    EBBTIDE_GIT_FOLDER: folder,
    EBBTIDE_GIT_USER: user ?? (URL.parse(repo)?.username || "x-access-token"),
    EBBTIDE_GIT_TOKEN: token?.trim(),
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
  };
}

/** ssh refuses a key with Windows line ends, or with no last one. */
function asLines(text = ""): string {
  return `${text.replaceAll("\r\n", "\n").trim()}\n`;
}
