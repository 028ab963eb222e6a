// Verifies every signature and counts distinct event ids. The path says how it answers.
import { createServer } from "node:http";
import { wireFormats } from "@weave-outbox/core/wire";
import { now } from "./figures.ts";

const authenticate = wireFormats.weave.authenticator([process.env.SECRET]);
let seen = new Set();
let tally = {};

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const body = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
    // A bad signature throws, which ends this process and the benchmark with it.
    const { eventId } = authenticate({ header: (name) => request.headers[name], body });
    if (request.url === "/hang") return;
    if (request.url === "/slow") setTimeout(() => response.writeHead(204).end(), 200);
    else response.writeHead(204).end();
    if (request.url === "/uncounted") return;
    if (request.url === "/timed") tally.latencies.push(now() - JSON.parse(body).payload.payload.at);
    tally.firstAt ??= now();
    tally.requests++;
    if (seen.add(eventId).size === tally.expected) process.send({ ...tally, bodyBytes: body.length });
  });
});

process.on("message", (expected) => {
  seen = new Set();
  tally = { expected, requests: 0, latencies: [] };
  process.send("ready");
});
process.on("disconnect", () => process.exit());
server.listen({ port: 0, host: "127.0.0.1", backlog: 4_096 }, () => process.send(server.address().port));
