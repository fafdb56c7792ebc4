// The containers and the network of an attempt. Their names and labels outlive a release, so they are a format.
import { type Engine, EngineRefusal, unlessRefused } from "../../clients/docker/engine.ts";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import { digestOf } from "../../formats/digest.ts";

export const LABELS = {
  installation: "ebbtide/installation",
  attempt: "ebbtide/attempt",
  token: "ebbtide/token",
  /** `work`, `service NAME` or `probe NAME`. */
  role: "ebbtide/role",
  plan: "ebbtide/plan",
} as const;

export const OWN_DIRECTORY = "/ebbtide";
export const WORKSPACE = `${OWN_DIRECTORY}/work`;
export const REPORT = `${OWN_DIRECTORY}/report`;

/** `token` is random for each time that an attempt is made, and is on all of its objects. */
export type DockerRef = { attempt: string; token: string };

/** What a later process needs to carry an attempt on. It is a label of the work's container. */
export interface Plan {
  scripted: boolean;
  services: { name: string; ready?: string[]; port?: number }[];
  graceSeconds: number;
  /** From the container's start. For steps it only backs the script's own clock up. */
  killAfterMs?: number;
}

export interface Container {
  Id: string;
  Name: string;
  State: {
    Status: string;
    ExitCode: number;
    Error?: string;
    OOMKilled: boolean;
    StartedAt: string;
    FinishedAt: string;
  };
  Config: { Labels: Record<string, string> };
  HostConfig: { Memory?: number };
}

export interface Listed {
  Id: string;
  Labels: Record<string, string>;
}

export function baseName(installation: string, attempt: string, job: string): string {
  const words = job.toLowerCase().match(/[a-z\d]+/g) ?? [];
  return `${["ebbtide", ...words].join("-").slice(0, 32).replace(/-$/, "")}-${digestOf([installation, attempt]).slice(0, 16)}`;
}

export function phaseOf({ State: { Status } }: Container): "new" | "running" | "ended" {
  if (["created", "configured", "initialized"].includes(Status)) return "new";
  return ["exited", "stopped", "dead", "removing"].includes(Status) ? "ended" : "running";
}

export async function inspect(
  engine: Engine,
  id: string,
  signal?: AbortSignal,
): Promise<Container | undefined> {
  return await unlessRefused([404], engine.ask<Container>("GET", `/containers/${id}/json`, { signal }));
}

/** Those that have all of these labels. */
export async function listContainers(engine: Engine, labels: Record<string, string>): Promise<Listed[]> {
  const query = { all: true, filters: filterOf(labels) };
  const listed = await engine.ask<(Listed & { Names: string[] })[]>("GET", "/containers/json", { query });
  // A container inherits its image's labels, and someone may have made an image of one of ours.
  return listed.filter(({ Names }) => Names.some((name) => name.startsWith("/ebbtide-")));
}

export async function listNetworks(engine: Engine, labels: Record<string, string>): Promise<Listed[]> {
  return await engine.ask<Listed[]>("GET", "/networks", { query: { filters: filterOf(labels) } });
}

export async function removeObjects(engine: Engine, labels: Record<string, string>): Promise<void> {
  const remove = (path: string): Promise<unknown> =>
    unlessRefused([404], engine.ask("DELETE", path, { query: { force: true, v: true } })).catch(
      (error: unknown) => {
        const isUnderWay =
          error instanceof EngineRefusal && /in progress|active endpoints/.test(error.message);
        throw isUnderWay ? new EnvironmentError("busy", error.message) : error;
      },
    );
  const containers = await listContainers(engine, labels);
  // A probe lives in its service's network, and Podman keeps a container that another depends on.
  for (const probes of [true, false]) {
    const some = containers.filter(({ Labels }) => Labels[LABELS.role]?.startsWith("probe") === probes);
    await Promise.all(some.map(({ Id }) => remove(`/containers/${Id}`)));
  }
  for (const { Id } of await listNetworks(engine, labels)) await remove(`/networks/${Id}`);
}

function filterOf(labels: Record<string, string>): string {
  return JSON.stringify({ label: Object.entries(labels).map((label) => label.join("=")) });
}
