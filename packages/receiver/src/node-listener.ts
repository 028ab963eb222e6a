import type { IncomingMessage, ServerResponse } from "node:http";
import type { Handler } from "./handler.ts";

/** Serves a handler from node:http, Express, or Fastify's raw request and reply. */
export function toNodeListener(
  handler: Handler,
): (incoming: IncomingMessage, outgoing: ServerResponse) => Promise<void> {
  return async (incoming, outgoing) => {
    const response = await handler(await toRequest(incoming));
    // What is left of a refused body is not worth reading.
    if (!incoming.complete) outgoing.setHeader("connection", "close");
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text());
  };
}

async function toRequest(incoming: IncomingMessage): Promise<Request> {
  const url = "http://receiver.invalid/";
  // Request throws on some methods that node:http lets in, and the handler refuses all but POST alike.
  if (incoming.method !== "POST") return new Request(url);
  const headers = Object.entries(incoming.headers).map(([name, value]) => [name, `${value}`]);
  if (!incoming.readableDidRead) {
    return new Request(url, { method: "POST", headers, body: incoming.iterator(), duplex: "half" });
  }
  // A body parser got there first. A used body is how the Fetch API says so.
  const request = new Request(url, { method: "POST", headers, body: "" });
  await request.arrayBuffer();
  return request;
}
