import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatDuration, parseDuration } from "./duration.ts";
import { bytesToQuantity, parseQuantity } from "./quantity.ts";
import { BrokenArchive, readTar, writeTar } from "./tar.ts";
import { YamlDocument } from "./yaml-document.ts";

const read = (text) => new YamlDocument(text, "f.yaml").value;

test("durations", () => {
  expect(["90s", "15m", "1h30m", "7d", "1.5s", "250ms"].map(parseDuration)).toEqual([
    90e3, 900e3, 5400e3, 604800e3, 1500, 250,
  ]);
  expect(["", "10", "1w", "-1s", "1 m", "m"].map(parseDuration).filter((ms) => ms !== undefined)).toEqual([]);
  fc.assert(
    fc.property(fc.nat(1e7), (seconds) => parseDuration(formatDuration(seconds * 1000)) === seconds * 1000),
  );
});

test("quantities", () => {
  expect(["500m", "1.5", "4Gi", "1e9", "2G", "100n"].map(parseQuantity)).toEqual([
    0.5,
    1.5,
    2 ** 32,
    1e9,
    2e9,
    1e-7,
  ]);
  expect(["4GB", "4 Gi", "1gi", "-1", ""].map(parseQuantity).filter((value) => value !== undefined)).toEqual(
    [],
  );
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 1e6 }),
      fc.constantFrom(1, 1e3, 2 ** 20, 1e6),
      (count, unit) => parseQuantity(bytesToQuantity(count * unit)) === count * unit,
    ),
  );
});

describe("YAML", () => {
  test("keeps a value as it was typed", () => {
    expect(read("[3.10, 010, no, 1e3, 0x1F, ~, True, 12345678901234567890, 2027-01-05, 7, true]")).toEqual([
      "3.10",
      "010",
      "no",
      "1e3",
      "0x1F",
      "~",
      "True",
      "12345678901234567890",
      "2027-01-05",
      7,
      true,
    ]);
  });

  test("lets own keys win over merged ones, and earlier merges over later", () => {
    expect(read("x-a: &a {k: a, m: a}\n.b: &b {k: b, m: b, n: b}\nc: {k: own, <<: [*a, *b]}")).toEqual({
      c: { k: "own", m: "a", n: "b" },
    });
  });

  test("finds a value's line through an alias", () => {
    const document = new YamlDocument("x-a: &a\n  deep: 1\nb:\n  <<: *a", "f.yaml");
    expect(document.locate({ path: ["b", "deep"], message: "" })).toMatchObject({ line: 2, column: 9 });
  });

  const doubling = (level, open, close) =>
    `a${level}: &a${level} ${open}${Array(9).fill(`*a${level - 1}`)}${close}`;
  test.for([
    [
      "an alias bomb",
      [
        "a0: &a0 [x]",
        ...[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].map((level) => doubling(level, "[", "]")),
      ].join("\n"),
      /aliases expanded/,
    ],
    [
      "many aliases of a long text",
      `a: &a ${"x".repeat(100_000)}\nb: [${Array(200).fill("*a")}]`,
      /aliases expanded/,
    ],
    ["an alias of itself", "a: &a [*a]", /refers to itself/],
    ["deep nesting", `${"[".repeat(100)}${"]".repeat(100)}`, /nested deeper/],
    ["a repeated key", "a: 1\nb: 2\na: 3", /f.yaml:3:1: the key "a" appears twice/],
    ["a second document", "a: 1\n---\nb: 2", /second document/],
    ["a tab", "a:\n\tb: 1", /f.yaml:2:1: .*indent with spaces/],
    ["a lost !", "run: !grep x", /put quotes/],
  ])("refuses %s", ([, text, message]) => {
    expect(() => read(text)).toThrow(message);
  });
});

test("an archive that is cut short is broken, also between entries", async () => {
  const file = { type: "file", mode: 0o644, mtime: new Date(0), size: 2, content: [Buffer.from("hi")] };
  const archive = await buffer(writeTar(["a", "b"].map((name) => ({ ...file, name }))));
  const namesIn = async (length) => {
    const names = [];
    for await (const { name } of readTar([archive.subarray(0, length)])) names.push(name);
    return names;
  };
  expect(await namesIn(archive.length)).toEqual(["a", "b"]);
  for (const length of [100, 513, 1024, 2048]) await expect(namesIn(length)).rejects.toThrow(BrokenArchive);
});
