import { createHash } from "node:crypto";
import { KEYS } from "../../contracts/pod-keys.ts";

export const CONTAINER = "job";
export const GATE = "ebbtide/recorded";
const SERVICE = "service-";

/** The same for every try at one attempt, which is how a repeated create finds the first one's Pod. */
export function podName(installation: string, attempt: string, job: string): string {
  return `${slug(job, 46) || "job"}-${digest(`${installation}\n${attempt}`, 16)}`;
}

/** The text itself where a label can hold it; else something like it that no other text gets. */
export function labelValue(text: string): string {
  if (/^[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/.test(text)) return text;
  return [slug(text, 50), digest(text, 12)].filter(Boolean).join("-");
}

export function ownPods(installation: string): string {
  return `${KEYS.installation}=${labelValue(installation)}`;
}

export function serviceContainer(service: string): string {
  return `${SERVICE}${service.length <= 55 ? service : `${slug(service, 46)}-${digest(service, 8)}`}`;
}

/** A container that starts before the job's own, as a message names it. */
export function prerequisiteName(container: string): string {
  return container.startsWith(SERVICE) ? `the service ${container.slice(SERVICE.length)}` : container;
}

export function secretName(pod: string, token: string): string {
  return `${pod}-${token}`;
}

function slug(text: string, length: number): string {
  const plain = text.normalize("NFKD").replaceAll(/\p{M}/gu, "").toLowerCase();
  return plain
    .replaceAll(/[^a-z\d]+/g, "-")
    .slice(0, length)
    .replaceAll(/^-|-$/g, "");
}

function digest(text: string, length: number): string {
  return createHash("sha256").update(text).digest("hex").slice(0, length);
}
