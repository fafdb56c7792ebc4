import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";

// One of OWASP's settings for scrypt. They are stored with each hash, so they can be raised.
const COST = { N: 2 ** 15, r: 8, p: 3 };

// Hashing shares four threads with all file access, so a flood of sign-ins gets only one of them.
let lastInLine: Promise<unknown> = Promise.resolve();

function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  const work = (): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      scrypt(
        password.normalize("NFKC"),
        salt,
        32,
        { ...cost, maxmem: 256 * cost.N * cost.r },
        (error, key) => (error ? reject(error) : resolve(key)),
      );
    });
  const result = lastInLine.then(work, work);
  lastInLine = result;
  return result;
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString("hex");
  return ["scrypt", COST.N, COST.r, COST.p, salt, (await derive(password, salt, COST)).toString("hex")].join(
    "$",
  );
}

/** It takes as long for a user who does not exist. */
export async function passwordMatches(password: string, stored: string | undefined): Promise<boolean> {
  const [, N = COST.N, r = COST.r, p = COST.p, salt = "", hash] = stored?.split("$") ?? [];
  const derived = await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return hash !== undefined && timingSafeEqual(derived, Buffer.from(hash, "hex"));
}
