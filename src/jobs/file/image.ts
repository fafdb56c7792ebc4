import type { Path } from "../../formats/input-error.ts";
import { sourcesOf } from "./expression.ts";
import { isFreeText, type Param } from "./params.ts";
import type { TaskSettings } from "./schema.ts";
import { parseTaskReference } from "./scope.ts";
import type { Template } from "./template.ts";

export const FREE_TEXT_IN_IMAGE =
  "a free-text parameter, or an output, may pick only the image's tag or digest; give the parameter `choices`, or put it after the :";

/** The task's own, and its services'. */
export function imagesOf({ image, services = {} }: TaskSettings): { path: Path; typed: string }[] {
  return [
    ...(image === undefined ? [] : [{ path: ["image"], typed: image }]),
    ...Object.entries(services).map(([name, { image: typed }]) => ({
      path: ["services", name, "image"],
      typed,
    })),
  ];
}

/** Whether the job's author alone decides on the registry and the repository. */
export function freeTextStaysInTag(
  image: Template,
  params: Record<string, Param>,
  textOf: (part: Template[number]) => string,
): boolean {
  const freeNames = Object.entries(params)
    .filter(([, param]) => isFreeText(param))
    .map(([name]) => `params.${name}`);
  const isFree = (name: string): boolean =>
    freeNames.includes(name) || parseTaskReference(name)?.output !== undefined;
  const firstFree = image.findIndex((part) => typeof part !== "string" && sourcesOf(part).some(isFree));
  if (firstFree < 0) return true;
  const fixed = image.slice(0, firstFree).map(textOf).join("");
  const rest = image.slice(firstFree).map(textOf).join("");
  // A later slash would turn what looks like a tag into a registry's port.
  return /[:@]/.test(fixed.slice(fixed.lastIndexOf("/") + 1)) && !rest.includes("/");
}
