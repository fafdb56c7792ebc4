import { existsSync } from "node:fs";
import { isIPv6 } from "node:net";
import { resolve } from "node:path";
import * as z from "zod";
import { filledText, flag, webAddress } from "../../formats/fields.ts";
import { isLoopback } from "../http/proxy.ts";
import type { ClusterAccess } from "./client.ts";
import { readSettingFile, tokenFromFile } from "./credentials.ts";
import { unusable } from "./errors.ts";
import { accessFromKubeconfig, kubeconfigFiles } from "./kubeconfig.ts";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** How the configuration says where a cluster is. */
export const connectionFields = {
  kubeconfig: filledText.optional(),
  context: filledText.optional(),
  server: webAddress.optional(),
  token: filledText.optional(),
  tokenFile: filledText.optional(),
  ca: filledText.optional(),
  caFile: filledText.optional(),
  inCluster: flag.optional(),
  proxy: filledText
    .pipe(z.url({ protocol: /^(https?|socks5h?)$/, error: "write an http, https or socks5 URL" }))
    .optional(),
};

export type Connection = z.output<z.ZodObject<typeof connectionFields>>;

/** Refuses a mix of the three ways to connect, since part of it would be ignored. */
export function checkConnection(settings: Connection, context: z.RefinementCtx): void {
  const refuse = (key: keyof Connection, message: string): void => {
    if (settings[key]) context.addIssue({ code: "custom", path: [key], message });
  };
  for (const key of ["token", "tokenFile", "ca", "caFile"] as const)
    if (!settings.server) refuse(key, "this needs `server`");
  for (const key of ["kubeconfig", "context"] as const) {
    if (settings.server || settings.inCluster) refuse(key, "this does not go with `server` or `inCluster`");
  }
  if (settings.server) refuse("inCluster", "this does not go with `server`");
  if (settings.token) refuse("tokenFile", "write `token` or `tokenFile`, not both");
  if (settings.ca) refuse("caFile", "write `ca` or `caFile`, not both");
}

/** Gives the context to use, when told the current one. */
type Pin = (current: string) => Promise<string>;

/** A server passes `pin`: it must not move to another cluster because someone ran `kubectl config use-context`. */
export async function findCluster(
  settings: Connection,
  baseDirectory: string,
  pin?: Pin,
): Promise<ClusterAccess> {
  const access = await locate(settings, baseDirectory, pin);
  if (access.url.protocol !== "https:" && !isLoopback(access.url)) {
    throw unusable(`${access.url.origin} is not encrypted; use https`);
  }
  return { ...access, proxy: settings.proxy ?? access.proxy };
}

async function locate(
  settings: Connection,
  baseDirectory: string,
  pin: Pin | undefined,
): Promise<ClusterAccess> {
  const { kubeconfig, context, server, token, tokenFile, ca, caFile, inCluster } = settings;
  if (server) {
    return {
      url: new URL(server),
      ca: caFile ? await readSettingFile("caFile", resolve(baseDirectory, caFile)) : ca && decodeCa(ca),
      namespace: "default",
      credentials: async () =>
        tokenFile ? await tokenFromFile(resolve(baseDirectory, tokenFile)) : { token },
    };
  }
  const files = kubeconfig ? [resolve(baseDirectory, kubeconfig)] : kubeconfigFiles();
  const isUnnamed = !kubeconfig && !context && !process.env.KUBECONFIG;
  const hasNoOther = isUnnamed && (pin !== undefined || !files.some(existsSync));
  const inside = inCluster ?? (hasNoOther && process.env.KUBERNETES_SERVICE_HOST !== undefined);
  if (inside) return await accessFromInside();
  if (pin && isUnnamed)
    throw unusable(
      "the server is in no cluster and was given none; set KUBECONFIG, or the environment's `context`",
    );
  return await accessFromKubeconfig(files, context ?? pin);
}

/** People copy it from a kubeconfig or a Secret, where it is in base64. */
function decodeCa(ca: string): string {
  return ca.includes("-----BEGIN") ? ca : Buffer.from(ca, "base64").toString();
}

async function accessFromInside(): Promise<ClusterAccess> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = process.env;
  if (!host) throw unusable("inCluster is set, but this is not a Pod: KUBERNETES_SERVICE_HOST is missing");
  return {
    url: new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`),
    ca: await readSettingFile("the Pod's service account", `${SERVICE_ACCOUNT}/ca.crt`),
    namespace: (await readSettingFile("the Pod's namespace", `${SERVICE_ACCOUNT}/namespace`)).trim(),
    credentials: () => tokenFromFile(`${SERVICE_ACCOUNT}/token`),
  };
}
