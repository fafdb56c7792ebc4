import { randomBytes } from "node:crypto";
import { Client } from "pg";

const SERVER = process.env.EBBTIDE_TEST_POSTGRES;

export const DATABASE = SERVER ? "PostgreSQL" : "SQLite";

/** The speed targets are set for SQLite. */
export function target(atMost: number): { atMost?: number } {
  return SERVER ? {} : { atMost };
}

/** An empty database under `lab/with-postgres.sh`; else no URL, which means SQLite. */
export async function withDatabase<T>(
  use: (name: string, url: string | undefined) => Promise<T>,
): Promise<T> {
  const name = `bench_${randomBytes(6).toString("hex")}`;
  if (!SERVER) return await use(name, undefined);
  await ask(`create database ${name}`);
  try {
    return await use(name, Object.assign(new URL(SERVER), { pathname: name }).href);
  } finally {
    await ask(`drop database ${name} with (force)`);
  }
}

export async function ask(text: string): Promise<unknown> {
  const client = new Client(SERVER);
  await client.connect();
  try {
    return (await client.query<{ value: unknown }>(text)).rows[0]?.value;
  } finally {
    await client.end();
  }
}
