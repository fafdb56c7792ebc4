// What to sign in to an image's registry with.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import { decodeText } from "../../formats/text-file.ts";
import { errorText, unless } from "../../formats/thrown.ts";
import { dockerFolder } from "./address.ts";

const HUB = "docker.io";
const HUB_LOGIN = "https://index.docker.io/v1/";
const HELPER_MS = 20_000;

export type Logins = Record<string, { user: string; password: string }>;

/** As the engine takes them. */
type Credentials = { username: string; password: string } | { identitytoken: string };

const savedLogins = z.object({
  auths: z
    .record(z.string(), z.object({ auth: z.string().optional(), identitytoken: z.string().optional() }))
    .default({}),
  credHelpers: z.record(z.string(), z.string()).default({}),
  credsStore: z.string().optional(),
});

/** Only those of the image's own registry: from the configuration, or else as `docker login` saved them. */
export async function credentialsFor(
  image: string,
  configured: Logins,
  env: NodeJS.ProcessEnv = process.env,
): Promise<(Credentials & { serveraddress: string }) | undefined> {
  const registry = registryOf(image);
  const serveraddress = registry === HUB ? HUB_LOGIN : registry;
  const login = entryFor(registry, configured);
  if (login) return { username: login.user, password: login.password, serveraddress };

  const { auths, credHelpers, credsStore } = await readSavedLogins(join(dockerFolder(env), "config.json"));
  const helper = entryFor(registry, credHelpers) ?? credsStore;
  if (helper) {
    const found = await askHelper(helper, serveraddress, env);
    if (found) return { ...found, serveraddress };
  }
  const { auth, identitytoken } = entryFor(registry, auths) ?? {};
  if (identitytoken) return { identitytoken, serveraddress };
  const [username = "", ...rest] = Buffer.from(auth ?? "", "base64")
    .toString()
    .split(":");
  return auth ? { username, password: rest.join(":"), serveraddress } : undefined;
}

function registryOf(image: string): string {
  const [first = "", second] = image.split("/");
  return second !== undefined && /[.:A-Z]|^localhost$/.test(first) ? hostOf(first) : HUB;
}

function hostOf(written: string): string {
  const host = written.toLowerCase().replaceAll(/^https?:\/\/|\/.*$/g, "");
  return /^(index|registry-1)\.docker\.io$/.test(host) ? HUB : host;
}

function entryFor<T>(registry: string, entries: Record<string, T>): T | undefined {
  return Object.entries(entries).find(([written]) => hostOf(written) === registry)?.[1];
}

async function readSavedLogins(file: string): Promise<z.output<typeof savedLogins>> {
  const bytes = await unless(["ENOENT", "EACCES"], readFile(file));
  try {
    return savedLogins.parse(JSON.parse((bytes && decodeText(bytes).trim()) || "{}"));
  } catch {
    // The parser's words could quote a password.
    throw new EnvironmentError("rejected", `${file} is not the JSON that docker login writes`);
  }
}

function askHelper(helper: string, server: string, env: NodeJS.ProcessEnv): Promise<Credentials | undefined> {
  const program = `docker-credential-${helper}`;
  return new Promise((resolve, reject) => {
    const child = execFile(program, ["get"], { env, timeout: HELPER_MS }, (error, stdout) => {
      if (error && stdout.includes("credentials not found")) return resolve(undefined);
      const fail = (why: string): void =>
        reject(new EnvironmentError("rejected", `${program} failed: ${why}`));
      if (error) return fail(stdout.trim() || errorText(error).trim());
      try {
        const { Username, Secret } = JSON.parse(stdout) as { Username: string; Secret: string };
        resolve(
          Username === "<token>" ? { identitytoken: Secret } : { username: Username, password: Secret },
        );
      } catch {
        fail("its answer is not JSON");
      }
    });
    child.stdin?.on("error", () => undefined).end(server);
  });
}
