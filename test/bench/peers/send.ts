// What every peer does with a job: the dispatcher's own rendering, signing and transport.
import { randomUUID } from "node:crypto";
import { wireFormats } from "@weave-outbox/core/wire";
import { openTransport } from "@weave-outbox/dispatcher";
import { Batcher, createLogger } from "@weave-outbox/runtime";

const options = { envelope: true, headerPrefix: "webhook" };
const transport = openTransport({
  settings: {
    httpPrivateNetworks: [],
    urlPrivateNetworks: ["127.0.0.0/8"],
    dnsServers: [],
    dispatch: { maxInFlight: 2_500 },
  },
  logger: createLogger("error"),
});
const scope = {
  tenantId: randomUUID(),
  projectId: randomUUID(),
  environmentId: randomUUID(),
  resourceId: null,
};

/** A function that sends a job and answers the attempt, as a history table would hold it. */
export function sender(formatName = "weave") {
  const format = wireFormats[formatName];
  const sign = format.signer([process.env.SECRET], options);
  const targets = new Map();
  return async ({ id, type, emittedAt, url, data }) => {
    if (!targets.has(url)) targets.set(url, { origin: new URL(url).origin, path: new URL(url).pathname });
    const { origin, path } = targets.get(url);
    const event = { id, type, emittedAt, data, ...scope };
    const body = Buffer.from(format.render(event, options));
    const startedAt = Date.now();
    const headers = sign(
      { event, deliveryId: id, attemptId: id, nowSeconds: Math.floor(startedAt / 1000) },
      body,
    );
    const result = await transport.send({ network: "url", origin, path, headers, body, timeoutMs: 30_000 });
    if (result.kind !== "answered") throw new Error(`The receiver did not answer: ${JSON.stringify(result)}`);
    return { id, status: result.status, durationMs: Date.now() - startedAt };
  };
}

/** Calls `work` for every item, this many at once. */
export function inParallel(items, concurrency, work) {
  const queue = items.values();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  return Promise.all(Array.from({ length: concurrency }, worker));
}

export function insertAttempts(pool, attempts) {
  return pool.query({
    name: "attempts",
    text: "insert into attempts (delivery_id, http_status, duration_ms) select * from unnest($1::uuid[], $2::int[], $3::int[])",
    values: [
      attempts.map(({ id }) => id),
      attempts.map(({ status }) => status),
      attempts.map(({ durationMs }) => durationMs),
    ],
  });
}

/** A function that resolves once an attempt is recorded: not at all, by the row, or with those that gather meanwhile. */
export function recorder(pool, history) {
  if (history === "none") return () => {};
  if (history === "row") {
    const text = "insert into attempts (delivery_id, http_status, duration_ms) values ($1, $2, $3)";
    return ({ id, status, durationMs }) =>
      pool.query({ name: "attempt", text, values: [id, status, durationMs] });
  }
  const batcher = new Batcher(async (waiting) => {
    await insertAttempts(
      pool,
      waiting.map(({ attempt }) => attempt),
    );
    for (const { resolve } of waiting) resolve();
  });
  return (attempt) => new Promise((resolve) => batcher.add({ attempt, resolve }));
}
