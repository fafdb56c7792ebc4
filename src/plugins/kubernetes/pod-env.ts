import type { V1EnvVar, V1VolumeProjection } from "@kubernetes/client-node";
import type { Env } from "../../contracts/attempt.ts";
import { OWN_DIRECTORY } from "./settings.ts";

export const SECRET_FILES = `${OWN_DIRECTORY}/secrets`;

/** Kubernetes expands `$(NAME)` and halves `$$` in a container's command and variables. */
export function literal(text: string): string {
  return text.replaceAll("$", () => "$$");
}

/** Splits variables into what a Pod's spec may show, and the data of the Secret that it refers to. */
export function splitEnv(
  env: Env,
  ownSecret: string,
  keyPrefix = "",
): { variables: V1EnvVar[]; files: V1VolumeProjection[]; secretData: Record<string, string> } {
  const variables: V1EnvVar[] = [];
  const files: V1VolumeProjection[] = [];
  const secretData: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    if (value.type === "text") {
      variables.push({ name, value: literal(value.value) });
      continue;
    }
    const key = `${keyPrefix}${name}`;
    if (value.type === "secret") secretData[key] = Buffer.from(value.value).toString("base64");
    const source = value.type === "secret" ? { name: ownSecret, key } : { name: value.name, key: value.key };
    if (value.asFile) files.push({ secret: { name: source.name, items: [{ key: source.key, path: name }] } });
    variables.push(
      value.asFile
        ? { name, value: `${SECRET_FILES}/${name}` }
        : { name, valueFrom: { secretKeyRef: source } },
    );
  }
  return { variables, files, secretData };
}
