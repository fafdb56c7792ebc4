// Commit statuses, on GitHub and on GitLab.
import * as z from "zod";
import { accessFields } from "../../../clients/http/access.ts";
import { HttpRefusal, type JsonClient } from "../../../clients/http/json-client.ts";
import { EnvironmentError } from "../../../contracts/environment-error.ts";
import { filledText, mapping, oneOrMore } from "../../../formats/fields.ts";
import { jobPattern, matchesJob } from "../../reach.ts";
import { type Commit, locateRepository } from "../commit.ts";
import type { RunSummary } from "../notice.ts";
import { withClient } from "./http.ts";
import type { DestinationType } from "./sender.ts";
import { durationOf, oneLine } from "./wording.ts";

interface Status extends Commit {
  path: string;
  name: string;
  run: RunSummary;
  description: string;
  runUrl: string | undefined;
}

interface Forge {
  site: string;
  apiOf(site: URL): string;
  post(client: JsonClient, status: Status, signal: AbortSignal): Promise<void>;
}

const GITHUB_STATES: Record<string, string> = {
  succeeded: "success",
  failed: "failure",
  cancelled: "error",
  skipped: "error",
};

const GITLAB_STATES: Record<string, string> = {
  queued: "pending",
  succeeded: "success",
  failed: "failed",
  cancelled: "canceled",
  skipped: "canceled",
};

export const github = destinationOf({
  site: "https://github.com",
  apiOf: ({ protocol, host, origin }) =>
    host === "github.com" || host.endsWith(".ghe.com") ? `${protocol}//api.${host}` : `${origin}/api/v3`,
  post: (client, { path, sha, name, run, description, runUrl }, signal) => {
    // GitHub refuses characters of four bytes.
    const narrow = (text: string): string => text.replaceAll(/[\u{10000}-\u{10ffff}]/gu, "\ufffd");
    const body = {
      state: GITHUB_STATES[run.status] ?? "pending",
      context: narrow(name),
      description: narrow(description),
      target_url: runUrl,
    };
    return client.post(`/repos/${path}/statuses/${sha}`, body, signal);
  },
});

export const gitlab = destinationOf({
  site: "https://gitlab.com",
  apiOf: ({ origin, pathname }) => `${origin}${pathname.replace(/\/+$/, "")}/api/v4`,
  post: async (client, { path, sha, ref, name, run, description, runUrl }, signal) => {
    const state = GITLAB_STATES[run.status] ?? "running";
    const body = { state, name, ref, description, target_url: runUrl };
    await client
      .post(`/projects/${encodeURIComponent(path)}/statuses/${sha}`, body, signal)
      .catch((error) => {
        // GitLab refuses to mark what is already under way as pending or running, as a repeat does.
        const isRepeat =
          run.endedAt === null &&
          error instanceof HttpRefusal &&
          /Cannot transition status/.test(error.message);
        if (!isRepeat) throw error;
      });
  },
});

interface Options {
  url: string;
  token: string;
  caFile?: string;
  repositories?: string[];
  prefix: string;
}

function destinationOf(forge: Forge): DestinationType<Options> {
  return {
    options: mapping({
      url: accessFields.url
        .refine(
          (url) => !/\/\/api\.github\.com|\/api\/v\d\/?$/i.test(url),
          "write the site's address, not its API's",
        )
        .prefault(forge.site),
      token: accessFields.token.unwrap(),
      caFile: accessFields.caFile,
      repositories: oneOrMore(jobPattern).optional(),
      prefix: filledText.refine((text) => text.length <= 50, "use up to 50 characters").default("ebbtide"),
    }),
    open: (options, baseDirectory) => {
      const { url, token, caFile, prefix } = options;
      const server = {
        access: { url: forge.apiOf(new URL(url)), token, caFile },
        baseDirectory,
        secrets: [],
      };
      return {
        check: async (signal) => {
          const answer = await withClient(server, (client) => client.get("/user", signal));
          const user = z
            .object({ login: z.string().optional(), username: z.string().optional() })
            .parse(answer);
          return `${url} knows the token as ${user.login ?? user.username}`;
        },
        send: async ({ notice: { job, run, commit }, runUrl }, signal) => {
          if (!run || !commit) throw new EnvironmentError("rejected", "it takes only the status of a commit");
          const path = pathOf(commit, options);
          // The name always holds the job's, so no job can pass another one's required check.
          const status = {
            ...commit,
            path,
            name: `${prefix}/${job}`,
            run,
            description: describe(run),
            runUrl,
          };
          await withClient(server, (client) => forge.post(client, status, signal));
        },
      };
    },
  };
}

/** The repository's path on the admin's server. Nothing else is taken from its address. */
function pathOf({ repository }: Commit, { url, repositories = ["*"] }: Options): string {
  const [site, found] = [new URL(url), locateRepository(repository)];
  if (found?.host !== site.hostname)
    throw new EnvironmentError(
      "rejected",
      `the commit's repository is ${found ? `on ${found.host}, not` : "not"} on ${site.hostname}`,
    );
  const root = `${site.pathname.replace(/\/+$/, "")}/`.slice(1);
  const path = found.path.startsWith(root) ? found.path.slice(root.length) : found.path;
  const allowed = repositories.map((pattern) => pattern.toLowerCase());
  if (matchesJob(allowed, path.toLowerCase())) return path;
  throw new EnvironmentError("rejected", `${path} is not among the destination's \`repositories\``);
}

/** Within GitHub's 140 characters. The run's id comes first, so that it is never cut off. */
function describe(run: RunSummary): string {
  const took = durationOf(run);
  const ending = run.endedAt === null ? `is ${run.status}` : `${run.status}${took ? ` in ${took}` : ""}`;
  return oneLine(`Run ${run.id} ${ending}${run.reason ? `: ${run.reason}` : ""}`, 140);
}
