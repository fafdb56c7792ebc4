import { createHash } from "node:crypto";

/** Random choices that depend only on the words given, so that one case can be run again alone. */
export function diceFor(...words) {
  let rolls = 0;
  const roll = () =>
    createHash("sha256")
      .update(`${words.join("/")}/${rolls++}`)
      .digest()
      .readUInt32BE() /
    2 ** 32;
  const int = (min, max) => min + Math.floor(roll() * (max - min + 1));
  const chance = (share) => roll() < share;
  return {
    int,
    chance,
    pick: (...choices) => choices[int(0, choices.length - 1)],
    maybe: (share, value) => (chance(share) ? value : undefined),
    some: (choices, share = 0.5) => choices.filter(() => chance(share)),
    times: (min, max, make) => Array.from({ length: int(min, max) }, (_, index) => make(index)),
  };
}
