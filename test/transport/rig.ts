import { once } from "node:events";
import https from "node:https";
import net from "node:net";
import { Transport } from "@weave-outbox/dispatcher";
import { AddressPolicy } from "@weave-outbox/runtime";
import { onTestFinished } from "vitest";
import { startDnsServer } from "../harness/dns-server.ts";
import { startReceiver } from "../harness/index.ts";

export const acknowledged = { kind: "answered", status: 204 };
export const noContent = "HTTP/1.1 204 No Content\r\n\r\n";

/** A transport whose resolver is given, and which never dials anything but loopback. */
export function transportOf({
  resolve = async () => ["127.0.0.1"],
  networks = ["127.0.0.0/8", "::1/128"],
  dial = undefined,
  ...options
} = {}) {
  const dialled = [];
  const logged = [];
  const policy = new AddressPolicy(networks);
  const transport = new Transport({
    policies: { reviewed: policy, url: policy },
    resolver: { resolve },
    dial(address, port) {
      dialled.push(address);
      return dial?.(address) ?? net.connect(port, address === "::1" ? address : "127.0.0.1");
    },
    maxConnections: 1_000,
    maxIdle: 100,
    spareSockets: 10,
    logger: { error: ({ cause }) => logged.push(cause) },
    ...options,
  });
  onTestFinished(() => transport.close());
  const request = { network: "url", path: "/", headers: [], body: Buffer.from("{}"), timeoutMs: 5_000 };
  const post = (origin, more = {}) => transport.send({ ...request, origin, ...more });
  return { transport, post, dialled, logged };
}

export async function receiverOf(handler?, options?) {
  const receiver = await startReceiver(handler, options);
  onTestFinished(receiver.stop);
  return receiver;
}

export async function dnsServerOf(lookUp) {
  const dns = await startDnsServer(lookUp);
  onTestFinished(dns.stop);
  return dns;
}

/** Listens on loopback until the test ends. `sockets` holds every connection that it has accepted. */
export async function listening(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}`, sockets };
}

/** A server with no HTTP library. `respond(socket, n)` is called for the nth whole request on each socket. */
export async function rawServer(respond) {
  const requests = [];
  const server = net.createServer({ noDelay: true }, (socket) => {
    let text = "";
    let count = 0;
    socket.setEncoding("latin1").on("data", (more) => {
      text += more;
      const bodyAt = text.indexOf("\r\n\r\n") + 4;
      if (bodyAt < 4 || text.length < bodyAt + Number(/content-length: (\d+)/i.exec(text)?.[1] ?? 0)) return;
      requests.push(text);
      text = "";
      respond(socket, ++count);
    });
  });
  return { ...(await listening(server)), requests };
}

/** An HTTPS server that returns 204. `handshakes` holds what each handshake showed. */
export async function secureServer(options, headers = {}) {
  const handshakes = [];
  const server = https.createServer(options, (_request, response) => response.writeHead(204, headers).end());
  server.on("secureConnection", (socket) =>
    handshakes.push({ resumed: socket.isSessionReused(), client: socket.getPeerCertificate().subject?.CN }),
  );
  return { ...(await listening(server)), handshakes };
}
