import { expect, test } from "vitest";
import { sameUuid, uuidOfBytes } from "./uuid.ts";

const NODE = "00112233-4455-6677-8899-aabbccddeeff";

test.for([
  ["00112233-4455-6677-8899-AABBCCDDEEFF", true],
  ["33221100-5544-7766-8899-aabbccddeeff", true],
  ["ffeeddcc-bbaa-9988-7766-554433221100", true],
  [uuidOfBytes("33221100554477668899aabbccddeeff"), true],
  [uuidOfBytes("00112233445566778899aabbccddeeff"), true],
  [uuidOfBytes("ffeeddccbbaa99887766554433221100"), true],
  // The same bytes in another order, as the serial numbers of one batch can be.
  ["00112233-4455-6677-8899-aabbccddffee", false],
  ["11002233-4455-6677-8899-aabbccddeeff", false],
  ["00112233", false],
  [undefined, false],
])("%s is the Node's UUID: %s", ([other, same]) => {
  expect([sameUuid(NODE, other), sameUuid(other, NODE)]).toEqual([same, same]);
});

test.for([
  "00000000-0000-0000-0000-000000000000",
  "FFFFFFFF-FFFF-FFFF-FFFF-FFFFFFFFFFFF",
  "03000200-0400-0500-0006-000700080009",
  "00020003-0004-0005-0006-000700080009",
  "",
  undefined,
])("%s names no machine", (placeholder) => {
  expect(sameUuid(placeholder, placeholder)).toBe(false);
});
