/** What boards hold when their maker set nothing, so that many machines share it. */
const PLACEHOLDERS = ["0".repeat(32), "f".repeat(32), "03000200040005000006000700080009"];

const reversed = (hex: string): string => Buffer.from(hex, "hex").reverse().toString("hex");

/** SMBIOS stores the first three fields with their lowest byte first. */
const swapped = (hex: string): string =>
  reversed(hex.slice(0, 8)) + reversed(hex.slice(8, 12)) + reversed(hex.slice(12, 16)) + hex.slice(16);

/**
 * The same 16 bytes are read in three ways: as they come (RFC 4122), swapped (SMBIOS) and backwards (IPMI). These are
 * the texts that one reading gives where another gave `hex`.
 */
function spellings(hex: string): string[] {
  return [hex, swapped(hex), reversed(hex), swapped(reversed(hex)), reversed(swapped(hex))];
}

function digitsOf(uuid: string | undefined): string | undefined {
  const hex = uuid?.trim().toLowerCase().replaceAll(/[-{}]/g, "") ?? "";
  const identifies = /^[\da-f]{32}$/.test(hex) && !spellings(hex).some((one) => PLACEHOLDERS.includes(one));
  return identifies ? hex : undefined;
}

/** The usual form, or undefined for a placeholder and for what is no UUID. */
export function normalUuid(uuid: string | undefined): string | undefined {
  return digitsOf(uuid)?.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** Reads a BMC's 16 bytes as SMBIOS does, which is how most of them mean it. */
export function uuidOfBytes(hex: string): string | undefined {
  return normalUuid(swapped(hex));
}

/** Whether both name the same machine. A placeholder names none. */
export function sameUuid(a: string | undefined, b: string | undefined): boolean {
  const [first, second] = [digitsOf(a), digitsOf(b)];
  return first !== undefined && second !== undefined && spellings(first).includes(second);
}
