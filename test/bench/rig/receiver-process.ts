// Verifies every signature and counts distinct deliveries. The path says how it answers.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { wireFormats } from "@weave-outbox/core/wire";
import { now } from "./figures.ts";
import { seededRandom } from "./sample-data.ts";

const { SECRET, CERTIFICATE, KEY } = process.env;
const options = { keepAliveTimeout: 60_000 };
let authenticate;
let seen;
let refused;
let tally;
let random;

function begin({ expected, format = "weave" }) {
  authenticate = wireFormats[format].authenticator([SECRET]);
  [seen, refused, random] = [new Set(), new Set(), seededRandom()];
  tally = { expected, requests: 0, latencies: [], arrivals: [] };
}

function answer(path, key, response) {
  const acknowledge = () => response.writeHead(204).end();
  if (path === "/slow") setTimeout(acknowledge, 200);
  else if (path === "/realistic") {
    const fails = random() < 0.02 && !refused.has(key);
    if (fails) refused.add(key);
    setTimeout(
      fails ? () => response.writeHead(500, { "content-length": 0 }).end() : acknowledge,
      random() < 0.01 ? 2_000 : 5 + 45 * random(),
    );
    return !fails;
  } else acknowledge();
  return true;
}

function receive(request, response) {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const body = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
    // A bad signature throws, which ends this process and the benchmark with it.
    const { eventId } = authenticate({ header: (name) => request.headers[name], body });
    const path = request.url;
    const key = path.startsWith("/fan/") ? eventId + path : eventId;
    if (path === "/hang" || !answer(path, key, response) || path === "/uncounted") return;
    if (path === "/timed") {
      const { at, n } = JSON.parse(body).payload.payload;
      if (at) tally.latencies.push(now() - at);
      else tally.arrivals[n] = now();
    }
    tally.firstAt ??= now();
    tally.requests++;
    const isNew = seen.size < seen.add(key).size;
    if (isNew && seen.size === tally.expected) process.send({ done: { ...tally, refusals: refused.size } });
  });
}

async function listen({ count, tls }) {
  const identity = tls && { key: readFileSync(KEY), cert: readFileSync(CERTIFICATE) };
  const listenOnce = async () => {
    const server = (tls ? https : http).createServer({ ...options, ...identity }, receive);
    await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4_096 }), "listening");
    return `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
  };
  return Promise.all(Array.from({ length: count }, listenOnce));
}

const commands = { begin, listen, received: () => seen.size };
begin({});
process.on("message", async ({ command, ...values }) =>
  process.send({ [command]: (await commands[command](values)) ?? true }),
);
process.on("disconnect", () => process.exit());
