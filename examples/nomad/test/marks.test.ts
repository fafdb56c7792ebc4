import { expect, test } from "vitest";
import { splitAtMarks } from "../src/marks.js";

test("marks are found wherever the output is cut", () => {
  const journal = ["abc", "def"].map((token) => ({ token, entry: { type: `<${token}>` } }));
  const output = Buffer.from("1\x1eab2\x1eabc\x1e\x1edef\x1eabc3");
  for (let cut = 0; cut <= output.length; cut++) {
    const head = splitAtMarks(output.subarray(0, cut), journal);
    const tail = splitAtMarks(Buffer.concat([head.rest, output.subarray(cut)]), journal.slice(head.passed));
    const text = [...head.entries, ...tail.entries].map(({ type, data }) => data ?? type).join("");
    expect(text).toBe("1\x1eab2<abc>\x1e<def>\x1eabc3");
  }
});
