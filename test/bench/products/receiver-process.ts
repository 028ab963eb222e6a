// Verifies every signature, and reports each delivery that it accepts. The path is /MANNER/ENDPOINT.
import { createHmac } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { now } from "../rig/figures.ts";
import { seededRandom } from "../rig/sample-data.ts";
import { signingKey } from "./terms.ts";

const hmac = (prefix, body) => createHmac("sha256", signingKey).update(prefix).update(body);

/** Either way, it costs one HMAC-SHA256 of the body. */
const isSigned = {
  standard: (headers, body) =>
    headers["webhook-signature"] ===
    `v1,${hmac(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.`, body).digest("base64")}`,
  convoy(headers, body) {
    const [, time, signature] = /^t=(\d+),v1=(\w+)$/.exec(headers["x-convoy-signature"]) ?? [];
    return signature === hmac(`${time},`, body).digest("hex");
  },
}[process.env.SIGNATURE];

const counts = { badSignatures: 0, handshakes: 0, failedHandshakes: 0 };
const refused = new Set();
let accepted = [];
const random = seededRandom();

const refusesOnce = (n, oneIn) => n % oneIn === 0 && !refused.has(n) && refused.add(n);

const manners = {
  quick: () => ({}),
  // Events go to the customers in turn, so a divisor of their number would have a few refuse everything.
  realistic: (n) => ({ refuses: refusesOnce(n, 49), afterMs: random() < 0.01 ? 2_000 : 5 + 45 * random() }),
  flaky: (n) => ({ refuses: refusesOnce(n, 4), afterMs: 100 }),
};

function receive(request, response) {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const body = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
    const answer = (status) => response.writeHead(status, { "content-length": 0 }).end();
    const start = body.indexOf('"n":');
    // Convoy tries each new HTTPS endpoint with a request that is no event.
    if (start < 0) return answer(200);
    if (!isSigned(request.headers, body)) {
      counts.badSignatures++;
      return answer(401);
    }
    const [, manner, endpoint] = request.url.split("/");
    if (manner === "hanging") return;
    const n = Number.parseInt(body.toString("latin1", start + 4, start + 16), 10);
    const { refuses, afterMs } = manners[manner](n);
    if (!refuses) accepted.push(n, Number(endpoint), now());
    if (afterMs) setTimeout(answer, afterMs, refuses ? 500 : 200);
    else answer(refuses ? 500 : 200);
  });
}

/** Like nginx, it closes idle connections without announcing when. */
function secureServer(certificate, idleSeconds) {
  return https
    .createServer({ ...certificate, keepAliveTimeout: 0 }, receive)
    .setTimeout(1000 * idleSeconds)
    .on("secureConnection", () => counts.handshakes++)
    .on("tlsClientError", () => counts.failedHandshakes++);
}

function listen({ count, certificate, idleLimitsSeconds }) {
  const servers = certificate
    ? idleLimitsSeconds.map((limit) => secureServer(certificate, limit))
    : [http.createServer({ keepAliveTimeout: 120_000 }, receive)];
  return Promise.all(
    Array.from({ length: count }, async (_, n) => {
      const port = net.createServer({ noDelay: true }, (socket) =>
        servers[n % servers.length].emit("connection", socket),
      );
      await once(port.listen({ port: 0, host: "127.0.0.1", backlog: 4_096 }), "listening");
      return `${certificate ? "https" : "http"}://127.0.0.1:${port.address().port}`;
    }),
  );
}

setInterval(() => {
  if (accepted.length > 0) process.send({ accepted });
  accepted = [];
}, 20);
process.on("message", async (message) =>
  process.send({ answer: message.count ? await listen(message) : counts }),
);
process.on("disconnect", () => process.exit());
