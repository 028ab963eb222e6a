const linesPerRequest = 250;

export function inBatches<Item>(items: Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / linesPerRequest) }, (_, index) =>
    items.slice(index * linesPerRequest, (index + 1) * linesPerRequest),
  );
}
