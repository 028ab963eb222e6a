import { createHash } from "node:crypto";

/** Seeded choices. Each name has a sequence of its own, so timing in one part does not change another's. */
export function diceFor(seed, name) {
  let rolls = 0;
  const next = () =>
    createHash("sha256").update(`${seed}/${name}/${rolls++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(next() * (most - least + 1));
  return {
    between,
    chance: (share) => next() < share,
    pick: (items) => items[between(0, items.length - 1)],
    shuffle: (items) =>
      items
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
