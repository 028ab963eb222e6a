// HTTPS endpoints, each on a port of its own. Like nginx, they close idle connections without announcing when.
import { once } from "node:events";
import https from "node:https";
import net from "node:net";
import { text } from "node:stream/consumers";
import { now } from "../rig/figures.ts";

const seen = new Set();
let limits;
let counted;
let expected;

function countAfresh() {
  const byLimit = Object.fromEntries(limits.map((limit) => [limit, { handshakes: 0, deliveries: 0 }]));
  [counted, expected] = [{ byLimit, latenciesMs: [] }, undefined];
}

function reportIfDone() {
  if (counted.latenciesMs.length !== expected) return;
  process.send(counted);
  countAfresh();
}

function serverThatClosesAfter(idleSeconds, certificate) {
  const server = https.createServer({ ...certificate, keepAliveTimeout: 0 }, async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    response.end("ok");
    const id = request.headers["webhook-id"];
    if (seen.has(id)) return;
    seen.add(id);
    counted.byLimit[idleSeconds].deliveries++;
    counted.latenciesMs.push(now() - JSON.parse(body).data.n);
    reportIfDone();
  });
  return server
    .setTimeout(1000 * idleSeconds)
    .on("secureConnection", () => counted.byLimit[idleSeconds].handshakes++);
}

function listen({ count, certificate, idleLimitsSeconds }) {
  limits = idleLimitsSeconds;
  countAfresh();
  const servers = limits.map((limit) => serverThatClosesAfter(limit, certificate));
  return Promise.all(
    Array.from({ length: count }, async (_, n) => {
      const kind = n % limits.length;
      const port = net.createServer({ noDelay: true }, (socket) => servers[kind].emit("connection", socket));
      await once(port.listen(0, "127.0.0.1"), "listening");
      return { port: port.address().port, idleSeconds: limits[kind] };
    }),
  );
}

process.on("message", async (message) => {
  if (message.count) return process.send(await listen(message));
  expected = message.expected;
  reportIfDone();
});
process.on("disconnect", () => process.exit());
