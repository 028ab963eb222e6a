import { randomUUID } from "node:crypto";

export function makeJobs(count) {
  const emittedAt = new Date().toISOString();
  return Array.from({ length: count }, (_, n) => ({
    id: randomUUID(),
    type: "order.paid",
    emittedAt,
    data: `{"n":${n}}`,
  }));
}
