import fc from "fast-check";
import { expect, test } from "vitest";
import { Masker } from "./masker.ts";

const output = (data) => ({ type: "output", data: Buffer.from(data) });

function mask(secrets, ...chunks) {
  const masker = new Masker(secrets);
  const entries = [
    ...chunks.flatMap((chunk) => masker.mask({ entries: [output(chunk)] }).entries),
    ...masker.flush(),
  ];
  return Buffer.concat(entries.map(({ data }) => data)).toString();
}

test("agrees with masking the whole text at once, wherever it is cut", () => {
  const word = (maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "c"), minLength: 1, maxLength });
  const property = fc.property(
    fc.array(word(3), { minLength: 1, maxLength: 3 }),
    fc.array(word(5)),
    (secrets, chunks) => {
      const text = chunks.join("");
      const isSecret = (at) =>
        secrets.some((secret) =>
          [0, 1, 2].some((back) => back < secret.length && back <= at && text.startsWith(secret, at - back)),
        );
      const expected = text
        .replaceAll(/./g, (letter, at) => (isSecret(at) ? "*" : letter))
        .replaceAll(/\*+/g, "***");
      expect(mask(secrets, ...chunks)).toBe(expected);
    },
  );
  fc.assert(property, { numRuns: 2000 });
});

test("masks a secret that is cut inside a character", () => {
  const bytes = Buffer.from("<пароль>");
  expect(mask(["пароль"], bytes.subarray(0, 4), bytes.subarray(4))).toBe("<***>");
});

test("masks JSON whole, by line and by field, but not lone braces", () => {
  const secret = '{\n  "key": "first-line\\nsecond-line",\n  "n": [\n  ]\n}\n';
  expect(mask([secret], secret)).toBe("***\n");
  expect(mask([secret], JSON.stringify(JSON.parse(secret)))).toBe('{"key":"***","n":[]}');
  expect(mask([secret], "second-line\n{\n  ]\n}\n")).toBe("***\n{\n  ]\n}\n");
});

test("masks a secret in a URL and in base64, at any offset", () => {
  const secret = "p@ss word/12345";
  expect(mask([secret], `?p=${encodeURIComponent(secret)} ${btoa(secret)}`)).toBe("?p=*** ***");
  for (const user of ["a", "ab", "abc"])
    expect(mask([secret], btoa(`${user}:${secret}`))).toMatch(/^.{0,8}\*\*\*.{0,4}$/);
});

test("an empty secret masks nothing", () => {
  expect(mask(["", " \n"], "a b\n")).toBe("a b\n");
});

test("gives no cursor while it holds bytes back, and lets them go at a step's end", () => {
  const masker = new Masker(["secret"]);
  expect(masker.mask({ entries: [output("a sec")], cursor: "1" })).toEqual({
    entries: [output("a ")],
    cursor: undefined,
  });
  const end = { type: "stepEnd", step: 0, exitCode: 0 };
  expect(masker.mask({ entries: [end], cursor: "2" })).toEqual({
    entries: [output("sec"), end],
    cursor: "2",
  });
});
