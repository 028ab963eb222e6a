import { createHash } from "node:crypto";

const itemsBySize = new Map();

/** An order as JSON of about this size, with ids and amounts that compress as real ones do. */
export function sampleData(n, bytes = 0) {
  if (!itemsBySize.has(bytes)) {
    let items = "";
    for (let line = 0; items.length < bytes - 160; line++) {
      const id = createHash("sha256").update(`${line}`).digest("hex").slice(0, 16);
      const item = {
        sku: `sku_${id}`,
        description: "Replacement part",
        cents: Number.parseInt(id.slice(0, 4), 16),
      };
      items += (line ? "," : "") + JSON.stringify(item);
    }
    itemsBySize.set(bytes, items);
  }
  return `{"n":${n},"currency":"EUR","items":[${itemsBySize.get(bytes)}]}`;
}

/** The ranges in which to seed this many events, so that no statement is larger than about 16 MB. */
export function* chunks(total, bytes = 0) {
  const size = Math.min(10_000, Math.ceil(16e6 / bytes));
  for (let start = 0; start < total; start += size) {
    yield Array.from({ length: Math.min(size, total - start) }, (_, n) => start + n);
  }
}

/** Numbers between 0 and 1, the same in every run. */
export function seededRandom() {
  let seed = 1;
  return () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
}
