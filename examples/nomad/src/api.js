/** @import { Options } from "./options.js" */
import { Failure } from "./failure.js";

/** @typedef {{ query?: Record<string, string | number | boolean>, body?: unknown }} Request */

const TIMEOUT_MS = 20_000;
// Nomad answers 500 to an invalid job as well as when it has no leader, so only the text tells them apart.
const REFUSAL = /\d+ errors? occurred|Permission denied|ACL token (not found|expired)/;

/** Nomad's HTTP API, within one namespace. Whatever goes wrong is thrown as a `Failure`. */
export class Api {
  #options;
  #signal;

  /**
   * @param {Options} options
   * @param {AbortSignal} [signal]
   */
  constructor(options, signal) {
    this.#options = options;
    this.#signal = signal;
  }

  /**
   * The same API, with calls that the signal cuts short.
   * @param {AbortSignal | undefined} signal
   */
  until(signal) {
    return new Api(this.#options, signal);
  }

  /**
   * @template T
   * @param {string} method
   * @param {string} path
   * @param {Request} [request]
   * @returns {Promise<T>}
   */
  async json(method, path, request) {
    const text = (await this.bytes(method, path, request)).toString();
    try {
      /** @type {unknown} */
      const value = JSON.parse(text);
      return /** @type {T} */ (value);
    } catch {
      throw new Failure("unreachable", `what answers at ${this.#options.address} is not Nomad's API`);
    }
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {Request} [request]
   * @returns {Promise<Buffer>}
   */
  async bytes(method, path, { query = {}, body } = {}) {
    const { address, namespace, token } = this.#options;
    const url = new URL(`${address.replace(/\/+$/, "")}/v1/${path}`);
    for (const [key, value] of Object.entries({ ...query, namespace })) url.searchParams.set(key, value);
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    let response;
    let answer;
    try {
      response = await fetch(url, {
        method,
        headers: token ? { "X-Nomad-Token": token } : {},
        body: JSON.stringify(body),
        // Following one would hand the token to another host.
        redirect: "manual",
        signal: this.#signal ? AbortSignal.any([this.#signal, timeout]) : timeout,
      });
      answer = Buffer.from(await response.arrayBuffer());
    } catch (cause) {
      this.#signal?.throwIfAborted();
      const reason = String((cause instanceof Error && cause.cause) || cause);
      throw new Failure("unreachable", `Nomad at ${address} did not answer: ${reason}`, { cause });
    }
    if (!response.ok) throw failureOf(`${method} /v1/${path}`, response, answer.toString());
    return answer;
  }
}

/**
 * @param {string} call
 * @param {Response} response
 * @param {string} answer
 */
function failureOf(call, { status, headers }, answer) {
  // The answer to a conflict is the variable itself, with its secrets.
  const text = status === 409 ? "it has changed" : answer.replace(/\s+/g, " ").trim().slice(0, 500);
  const hint = status === 403 ? "; check `token` and its policy" : "";
  const message = `Nomad answered ${status} to ${call}: ${text}${hint}`;
  if (status === 429) {
    const retryAfterMs = Number(headers.get("retry-after")) * 1000 || undefined;
    return new Failure("busy", message, { status, retryAfterMs });
  }
  return new Failure(status < 500 || REFUSAL.test(text) ? "rejected" : "unreachable", message, { status });
}
