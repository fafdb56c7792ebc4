import { KEYS } from "../../contracts/pod-keys.ts";
import { digest, labelValue, slug } from "../../formats/label.ts";

export const CONTAINER = "job";
export const GATE = "ebbtide/recorded";
const SERVICE = "service-";

/** The same for every try at one attempt, which is how a repeated create finds the first one's Pod. */
export function podName(installation: string, attempt: string, job: string): string {
  return `${slug(job, 46) || "job"}-${digest(`${installation}\n${attempt}`, 16)}`;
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
