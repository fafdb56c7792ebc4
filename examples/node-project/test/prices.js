import assert from "node:assert/strict";
import { test } from "node:test";
import { withTax } from "../dist/prices.js";

test("rounds tax to a whole cent", () => {
  assert.equal(withTax(999, 19), 1189);
});
