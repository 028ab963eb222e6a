import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import type { EgressProxy } from "@weave-outbox/runtime";
import { SocksClient } from "socks";
import { ConnectFailure, LocalFault } from "./failures.ts";

/** The receiver is given to the proxy as an address, so that it reaches the very one that was checked. */
interface Receiver {
  address: string;
  port: number;
}

const refusedCredentials = "the proxy refused the credentials in WEAVE_EGRESS_PROXY";

/** Turns a socket to the proxy into one to the receiver. Destroys it on failure. */
export async function tunnel(
  socket: net.Socket,
  proxy: EgressProxy,
  receiver: Receiver,
  signal: AbortSignal,
): Promise<net.Socket> {
  const destroy = (): void => void socket.destroy();
  signal.addEventListener("abort", destroy);
  try {
    signal.throwIfAborted();
    await (proxy.protocol === "http" ? askHttpProxy : askSocksProxy)(socket, proxy, receiver);
    return socket;
  } catch (error) {
    destroy();
    throw signal.aborted ? signal.reason : error;
  } finally {
    signal.removeEventListener("abort", destroy);
  }
}

async function askHttpProxy(
  socket: net.Socket,
  { credentials }: EgressProxy,
  { address, port }: Receiver,
): Promise<void> {
  const target = `${net.isIPv6(address) ? `[${address}]` : address}:${port}`;
  const headers: http.OutgoingHttpHeaders = { host: target, connection: "keep-alive" };
  if (credentials) {
    const basic = Buffer.from(`${credentials.username}:${credentials.password}`).toString("base64");
    headers["proxy-authorization"] = `Basic ${basic}`;
  }
  const request = http.request({ method: "CONNECT", path: target, headers, createConnection: () => socket });
  const [{ statusCode: status }, , early] = await once(request.end(), "connect").catch(() => {
    throw new LocalFault("the proxy in WEAVE_EGRESS_PROXY gave no HTTP response to CONNECT");
  });
  if (status === 401 || status === 407) throw new LocalFault(refusedCredentials);
  if (status === 403) throw new ConnectFailure("blocked");
  // Proxies differ in which of these they return for a receiver that they cannot reach.
  if ([500, 502, 503, 504].includes(status)) throw new ConnectFailure("connect");
  if (status >= 300) throw new LocalFault(`the proxy in WEAVE_EGRESS_PROXY returned ${status} to CONNECT`);
  if (early.length > 0) throw new ConnectFailure("protocol");
}

async function askSocksProxy(
  socket: net.Socket,
  { host, port, credentials }: EgressProxy,
  receiver: Receiver,
): Promise<void> {
  try {
    await SocksClient.createConnection({
      command: "connect",
      existing_socket: socket,
      proxy: { type: 5, host, port, userId: credentials?.username, password: credentials?.password },
      destination: { host: receiver.address, port: receiver.port },
    });
  } catch (error) {
    // The library's error holds the password, and has no code: only its message is read, and it is not passed on.
    const { message } = error as Error;
    if (message.endsWith("NotAllowed")) throw new ConnectFailure("blocked");
    if (message.includes("rejected connection")) throw new ConnectFailure("connect");
    if (message.includes("timed out")) throw new ConnectFailure("timeout");
    if (/auth/i.test(message)) throw new LocalFault(refusedCredentials);
    throw new LocalFault("the proxy in WEAVE_EGRESS_PROXY gave no SOCKS5 response");
  }
}
