// Reads an allocation's files from its node.
/** @import { Api } from "./api.js" */
import { Failure, ignoring } from "./failure.js";

/** @typedef {{ Name: string, Size: number }} File */

/**
 * @param {Api} api
 * @param {string} allocation
 * @param {string} path
 * @returns {Promise<File[]>}
 */
export async function listFiles(api, allocation, path) {
  /** @type {File[] | undefined} */
  const files = await api.json("GET", `client/fs/ls/${allocation}`, { query: { path } }).catch(ignoring(404));
  return files ?? [];
}

/**
 * Nomad reports a failed read with status 200 and the error in place of the content. So ask only for bytes
 * that are known to exist, and count them.
 * @param {Api} api
 * @param {string} allocation
 * @param {{ path: string, offset: number, limit: number }} query
 * @returns {Promise<Buffer>}
 */
export async function readFile(api, allocation, query) {
  const bytes = await api.bytes("GET", `client/fs/readat/${allocation}`, { query });
  if (bytes.length === query.limit) return bytes;
  throw new Failure("unreachable", `Nomad could not read ${query.path}`, { status: 200 });
}

/**
 * Whether Nomad itself answers, but cannot get the file from the node.
 * @param {unknown} error
 * @returns {boolean}
 */
export function isNodeFailure(error) {
  return error instanceof Failure && error.kind === "unreachable" && [200, 500].includes(error.status ?? 0);
}
