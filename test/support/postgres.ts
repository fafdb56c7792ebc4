import { randomBytes } from "node:crypto";
import { Client } from "pg";

const SERVER = process.env.EBBTIDE_TEST_POSTGRES;

/** What this run tests against: PostgreSQL under `npm run test:postgres`, else SQLite. */
export const DIALECT = SERVER ? "postgres" : "sqlite";

export async function query(url, text) {
  const client = new Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** The URL of a new, empty database; `undefined` where the run uses SQLite. */
export async function newDatabaseUrl() {
  if (!SERVER) return undefined;
  const name = `test_${randomBytes(6).toString("hex")}`;
  await query(SERVER, `create database ${name}`);
  return Object.assign(new URL(SERVER), { pathname: name }).href;
}
