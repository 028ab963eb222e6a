import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { eventually } from "./eventually.ts";

/** A handler's answer that leaves the request waiting for ever. */
export const hang = () => new Promise(() => {});

/**
 * A loopback server that records requests. The handler gets `(request, response)` and answers a status,
 * or nothing once it has dealt with the response itself. Replace it through `receiver.handler`.
 */
export async function startReceiver(handler = () => 204, { host = "127.0.0.1", ...options } = {}) {
  const server = createServer(options, async (incoming, response) => {
    const body = await buffer(incoming).catch(() => null);
    if (!body) return;
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      body,
      text: body.toString(),
      at: performance.now(),
    };
    receiver.requests.push(request);
    const status = await receiver.handler(request, response);
    if (typeof status === "number") response.writeHead(status).end();
  });
  server.on("connection", () => receiver.connections++);
  await once(server.listen(0, host), "listening");
  const { port } = server.address();
  const receiver = {
    server,
    port,
    url: `http://${host.includes(":") ? `[${host}]` : host}:${port}`,
    handler,
    requests: [],
    connections: 0,
    /** Waits for at least this many requests. */
    received: (count = 1, waiting = {}) =>
      eventually(() => receiver.requests.length >= count && receiver.requests, waiting),
    async stop() {
      server.close().closeAllConnections();
    },
  };
  return receiver;
}
