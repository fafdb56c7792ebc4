import { posix } from "node:path";
import type { Path, Problem } from "../../formats/input-error.ts";
import { checkSource } from "../file/checkout.ts";
import { checkPaths, pathListsOf } from "../file/file-checks.ts";
import type { TaskSettings } from "../file/schema.ts";
import type { Input } from "./inputs.ts";

export interface CheckoutPlan {
  repo: string;
  ref: string;
  user?: string;
  token?: string;
  sshKey?: string;
  knownHosts?: string;
}

export interface CachePlan {
  paths: string[];
  keyFiles: string[];
  key?: string;
}

/** A task's files, with a run's parameters and secrets put in. No runner sees it. */
export interface FilePlan {
  checkout?: CheckoutPlan;
  caches: CachePlan[];
  artifacts: string[];
  inputs: Input[];
}

interface Values {
  render: (typed: string) => string;
  secret: (path: Path, name: string) => Promise<string>;
}

export async function planFiles(
  task: TaskSettings,
  { render, secret }: Values,
): Promise<{ files: FilePlan; problems: Problem[] }> {
  const problems = pathListsOf(task).flatMap(({ at, paths }) => checkPaths(at, paths.map(render)));
  const files: FilePlan = {
    inputs: [],
    artifacts: (task.artifacts ?? []).map(render),
    caches: (task.cache ?? []).map(({ paths, keyFiles = [], key }) => ({
      paths: paths.map(render),
      keyFiles: keyFiles.map(render),
      key: key && render(key),
    })),
  };
  if (task.checkout) {
    const { repo, ref = "HEAD", user, knownHosts, token, sshKey } = task.checkout;
    files.checkout = {
      repo: render(repo),
      ref: render(ref),
      user,
      knownHosts,
      token: token && (await secret(["checkout", "token"], token.secret)),
      sshKey: sshKey && (await secret(["checkout", "sshKey"], sshKey.secret)),
    };
    problems.push(...checkSource(files.checkout, task.checkout));
  }
  return { files, problems };
}

/**
 * A checkout fills the scratch directory, and a relative working directory is a folder of it, as in a repository
 * of several projects. One that lies elsewhere takes the checkout too.
 */
export function placesOf(workingDirectory = "."): { root: string; below: string } {
  const path = posix.normalize(workingDirectory).replace(/(?<=.)\/$/, "");
  if (posix.isAbsolute(path) || path.split("/").includes("..")) return { root: path, below: "" };
  return { root: ".", below: path === "." ? "" : `${path}/` };
}
