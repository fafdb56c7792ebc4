import http from "node:http";
import https from "node:https";
import { connect, createSecureContext, type SecureContext, type TLSSocket } from "node:tls";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import { type Access, readAccess } from "./access.ts";
import { JsonClient } from "./json-client.ts";

const MOST_BYTES = 2 * 2 ** 20;
// A device has room for few connections, and one is kept for as long as the device allows.
const KEPT_ALIVE = { keepAlive: true, keepAliveMsecs: 60_000, maxFreeSockets: 1 };
// Left to choose, Node may begin with P-384, which makes each handshake cost four times as much.
const CURVES = "X25519:P-256:P-384:P-521";

/** By their authorities. Making one costs more than a resumed handshake does. */
const contexts = new Map<string | undefined, SecureContext>();

interface Trust extends Pick<Access, "fingerprint" | "insecure"> {
  ca: string | undefined;
}

/** A BMC or a PDU. It is on a management network, so it is never reached through a proxy. */
export async function openDevice(
  access: Access,
  baseDirectory: string,
  explain?: (body: string) => string | undefined,
): Promise<JsonClient> {
  const { url, ca, headers } = await readAccess(access, baseDirectory);
  const { fingerprint, insecure } = access;
  const agent =
    url.protocol === "https:" ? new DeviceAgent({ ca, fingerprint, insecure }) : new http.Agent(KEPT_ALIVE);
  return new JsonClient({ url: new URL(url.origin), agent }, { headers, mostBytes: MOST_BYTES, explain });
}

/** Connects to one device. Node's own agent can pin only what an authority has signed as well. */
class DeviceAgent extends https.Agent {
  readonly #trust: Trust;
  /** Only ever from a connection that was trusted, since a resumed one shows no certificate. */
  #session: Buffer | undefined;

  constructor(trust: Trust) {
    super(KEPT_ALIVE);
    this.#trust = trust;
  }

  override createConnection({ host, port, servername }: https.RequestOptions): TLSSocket {
    const { ca } = this.#trust;
    const secureContext = contexts.get(ca) ?? createSecureContext({ ca, ecdhCurve: CURVES });
    contexts.set(ca, secureContext);
    const socket = connect({
      host: host ?? undefined,
      port: Number(port),
      servername,
      secureContext,
      session: this.#session,
      rejectUnauthorized: false,
    });
    let isTrusted = false;
    // This runs in the same call as Node's own check would: before the waiting request is written.
    socket.once("secureConnect", () => {
      const doubt = socket.isSessionReused() ? undefined : doubtAbout(socket, this.#trust);
      if (doubt) socket.destroy(new EnvironmentError("rejected", doubt));
      else isTrusted = true;
    });
    // Node holds this event back until after the check, but TLS 1.2 needs its listener from the start.
    socket.on("session", (session: Buffer) => {
      if (isTrusted) this.#session = session;
    });
    return socket.once("error", () => (this.#session = undefined));
  }
}

function doubtAbout(socket: TLSSocket, { fingerprint, insecure }: Trust): string | undefined {
  if (insecure || (!fingerprint && socket.authorized)) return undefined;
  const shown = socket.getPeerCertificate().fingerprint256;
  if (!fingerprint)
    return `its certificate is not trusted (${String(socket.authorizationError)}); set \`caFile\`, or check this against the device and set \`fingerprint: ${shown}\``;
  return shown === fingerprint ? undefined : `its certificate is not the pinned one, but ${shown}`;
}
