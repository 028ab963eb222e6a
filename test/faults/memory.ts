import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { maxDataBytes } from "@weave-outbox/core";
import { startInstallation } from "../harness/index.ts";
import { startPrivateServer } from "../harness/server.ts";

const largeEvents = 5_000;
const largestBody = 8 * 2 ** 20;

/** A JSON array of this item, as long as fits in these bytes. */
const filled = (item, bytes) =>
  `[${Array(Math.floor((bytes - 1) / (Buffer.byteLength(item) + 1))).fill(item)}]`;
const event = (data) => `{"type":"large","data":${data}}`;
const batchOf = (data) => `{"events":${filled(event(data), largestBody - 11)}}`;

/** Bodies as large as their route allows, in the shapes that take the most memory to parse or to store. */
function floods({ E, T }) {
  const room = maxDataBytes - 64;
  // One character outside Latin-1 doubles a string's size, and each quote is escaped again for PostgreSQL.
  const wide = `"😀${'\\"'.repeat(room / 2)}"`;
  const tiny = filled("{}", largestBody - 64);
  return {
    "events of text": [`${E}/events`, event(`"${randomBytes(room / 2).toString("hex")}"`), 200],
    "events of escapes": [`${E}/events`, event(wide), 200],
    "events of small objects": [`${E}/events`, event(filled("{}", room)), 200],
    "batches of escapes": [`${E}/events/batch`, batchOf(wide), 40],
    "batches of one oversized event": [`${E}/events/batch`, `{"events":[${event(tiny)}]}`, 10],
    "batches of empty events": [`${E}/events/batch`, `{"events":${tiny}}`, 10],
    "imports of empty subscriptions": [`${T}/subscriptions/import`, `{"subscriptions":${tiny}}`, 10],
  };
}

function post(url, token, body) {
  return new Promise((resolve) => {
    const headers = { authorization: `Bearer ${token}` };
    request(url, { method: "POST", headers }, async (response) => {
      await text(response).catch(() => {});
      resolve({ status: response.statusCode, retryAfter: response.headers["retry-after"] });
    })
      .on("error", ({ code }) => resolve({ status: code }))
      .end(body);
  });
}

async function residentMiB(replica) {
  return Math.round((await replica.metric("weave_process_resident_memory_bytes")) / 2 ** 20);
}

async function floodApi(weave) {
  // Each caller has a share of the room, so it takes two to fill it.
  const callers = [weave, await weave.newTenant()];
  const byCaller = callers.map(floods);
  for (const [name, [, body, count]] of Object.entries(byCaller[0])) {
    const bytes = Buffer.from(body);
    const answers = await Promise.all(
      Array.from({ length: count }, (_, n) =>
        post(weave.url + byCaller[n % 2][name][0], callers[n % 2].token, bytes),
      ),
    );
    const tally = {};
    for (const { status, retryAfter } of answers) {
      tally[status] = (tally[status] ?? 0) + 1;
      if (status === 429 || status === 503) assert.ok(retryAfter, `${status} came without Retry-After`);
    }
    console.log(`${count} ${name} at once:`, tally);
    assert.equal((await weave.request("POST", `${weave.E}/events`, event("{}"))).status, 202);
    assert.ok(tally[429] || tally[503], "Nothing was refused, so this was no flood");
    for (const status of Object.keys(tally)) assert.match(status, /^(202|413|422|429|503)$/);
  }
  console.log(`The API is still answering, in ${await residentMiB(weave.api)} MiB of resident memory`);
}

async function drainLargeEvents(weave) {
  const received = new Set();
  const server = createServer((incoming, response) => {
    incoming.resume().on("end", () => {
      if (incoming.headers["content-length"] > maxDataBytes) received.add(incoming.headers["webhook-id"]);
      response.writeHead(204).end();
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl({ url: `http://127.0.0.1:${server.address().port}` });
  // Copies of one stored event, since compressing each afresh would take longer than the drain.
  await weave.db.sql("select weave.emit($1, 'large', to_json('😀' || repeat('x', $2)))", [
    tenant.environment_id,
    maxDataBytes - 6,
  ]);
  await weave.db.sql(
    `select count(*)
     from weave.events e, generate_series(2, $2) n,
       weave.append_events(e.tenant_id, array[e.project_id], array[e.environment_id], array['large.' || n], array['0'])
     where e.tenant_id = $1`,
    [tenant.tenant_id, largeEvents],
  );
  await weave.db.sql(
    `update weave.events set data = (select data from weave.events where tenant_id = $1 and type = 'large')
     where tenant_id = $1 and type <> 'large'`,
    [tenant.tenant_id],
  );

  const dispatcher = await weave.startDispatcher();
  const startedAt = performance.now();
  let peakMiB = 0;
  while (received.size < largeEvents) {
    peakMiB = Math.max(peakMiB, await residentMiB(dispatcher));
    assert.ok(performance.now() - startedAt < 600_000, `Only ${received.size} events arrived in ten minutes`);
    await sleep(500);
  }
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  console.log(
    `The dispatcher sent ${received.size} events of 1 MiB in ${seconds} s, in at most ${peakMiB} MiB of resident memory`,
  );
}

export default async function () {
  const server = await startPrivateServer();
  const env = { NODE_OPTIONS: "--max-old-space-size=256" };
  try {
    const weave = await startInstallation({ env, dispatcher: false, serverUrl: server.url });
    await floodApi(weave)
      .then(() => drainLargeEvents(weave))
      .finally(() => weave.stop());
  } finally {
    await server.stop();
  }
}
