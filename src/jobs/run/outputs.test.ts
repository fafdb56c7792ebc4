import { expect, test } from "vitest";
import { maskText } from "./masker.ts";
import { readOutputs } from "./outputs.ts";

const read = (written) => readOutputs(["a", "b"], written, (text) => maskText(["hunter2-secret"], text));

test.for([
  ["a=3.10\nb=\n", { a: "3.10", b: "" }],
  ["a=1\r\n\r\nb= x=y<<z ü\r\na=2", { a: "2", b: " x=y<<z ü" }],
  ["a<<END\none\n\nb=two\nEND\nb=3\n", { a: "one\n\nb=two", b: "3" }],
])("%j sets %j", ([written, outputs]) => {
  expect(read(written)).toEqual({ outputs });
});

test.for([
  [undefined, /did not come back/],
  ["a=1\n", /did not set its output b/],
  ["a=1\nb=2\nbb=3\n", /"bb", which is not among its `outputs`; did you mean "b"/],
  ["a=one\ntwo\nb=1\n", /line 2 .* is not NAME=value/],
  ["b=1\na<<END\none\n", /not closed with a line "END"/],
  ["a=hunter2-secret\nb=1\n", /^its outputs hold a secret[^2]*$/],
  ["a=\uFFFD\nb=1\n", /not UTF-8/],
  [`b=1\na=${"ü".repeat(1600)}`, /past the limit of 3 KiB/],
])("mistake %# in outputs fails the task", ([written, fault]) => {
  expect(read(written)).toEqual({ fault: expect.stringMatching(fault) });
});
