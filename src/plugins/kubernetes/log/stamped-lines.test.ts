import fc from "fast-check";
import { expect, test } from "vitest";
import { StampedLines } from "./stamped-lines.ts";

const stamp = (ms) => new Date(1.8e12 + ms).toISOString().replace("Z", "000000Z");
const stamped = (lines) => lines.map(([ms, text]) => `${stamp(ms)} ${text}`).join("");

function read(response, from, size = Infinity) {
  const parser = new StampedLines(from);
  const pieces = [];
  for (let at = 0; at < response.length; at += size)
    pieces.push(...parser.push(Buffer.from(response.slice(at, at + size), "latin1")));
  return {
    text: pieces.map(({ type, data }) => data?.toString("latin1") ?? `<${type}>`).join(""),
    position: pieces.findLast(({ position }) => position)?.position,
  };
}

test("a response cut anywhere and resumed gives each byte once, also of lines that repeat", () => {
  const line = fc.tuple(
    fc.constantFrom(0, 0, 1, 400),
    fc.constantFrom("\n", "same\n", `${stamp(0)} looks stamped\n`, "\xff\r 50%\n"),
  );
  const property = fc.property(
    fc.array(line, { minLength: 1 }),
    fc.nat(),
    fc.integer({ min: 1, max: 90 }),
    (steps, cut, size) => {
      let now = 0;
      const lines = steps.map(([pause, text]) => [(now += pause), text]);
      const first = read(stamped(lines).slice(0, cut % (stamped(lines).length + 1)), undefined, size);
      const since = first.position
        ? Math.floor((Date.parse(first.position.stamp) - 1.8e12 - 100) / 1000) * 1000
        : 0;
      const second = read(stamped(lines.filter(([ms]) => ms >= since)), first.position, size);
      expect(first.text + second.text).toBe(lines.map(([, text]) => text).join(""));
    },
  );
  fc.assert(property, { numRuns: 1000 });
});

test("says when the place to resume from is gone", () => {
  expect(read(stamped([[9000, "later\n"]]), { stamp: stamp(0), nth: 1, bytes: 2 }).text).toBe(
    "<missed>later\n",
  );
});

test("drops the kubelet's own complaints", () => {
  expect(
    read(
      `the rest of a long line\n${stamped([[0, "a\n"]])}failed to create fsnotify watcher: too many open files`,
    ).text,
  ).toBe("a\n");
});

test("notes a jump in time, and a file that is served twice", () => {
  const file = stamped([
    [20_000, "b\n"],
    [20_001, "c\n"],
  ]);
  expect(read(stamped([[0, "a\n"]]) + file + file).text).toBe("a\n<jump>b\nc\n<replay>");
});

test("notes a file that is served twice, though it holds a silence", () => {
  const file = stamped([
    [20_000, "b\n"],
    [34_000, "c\n"],
  ]);
  expect(read(stamped([[0, "a\n"]]) + file + file).text).toBe("a\n<jump>b\n<jump>c\n<replay>");
});
