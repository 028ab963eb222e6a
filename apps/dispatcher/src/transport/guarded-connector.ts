import { lookup } from "node:dns/promises";
import { once } from "node:events";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import type { FailureReason } from "@weave-outbox/core";
import type { AddressPolicy } from "@weave-outbox/runtime";

/** The two ways in which the connector touches the network. */
export interface Network {
  resolve(hostname: string): Promise<string[]>;
  dial(address: string, port: number): net.Socket;
}

const systemNetwork: Network = {
  resolve: async (hostname) => (await lookup(hostname, { all: true })).map(({ address }) => address),
  dial: (host, port) => net.connect({ host, port, noDelay: true }),
};

export class ConnectFailure extends Error {
  readonly reason: FailureReason;

  constructor(reason: FailureReason) {
    super(reason);
    this.reason = reason;
  }
}

const nextAddressAfterMs = 250;

/** Opens sockets only to addresses that a policy permits, and only to the very addresses it checked. */
export class GuardedConnector {
  readonly #policy: AddressPolicy;
  readonly #network: Network;
  readonly #secureContext = tls.createSecureContext();
  // Lookups run on a small thread pool, so a name whose servers hang may hold only one thread.
  readonly #lookups = new Map<string, Promise<string[]>>();

  constructor(policy: AddressPolicy, network: Network = systemNetwork) {
    this.#policy = policy;
    this.#network = network;
  }

  async connect(origin: URL, signal: AbortSignal): Promise<net.Socket> {
    const secure = origin.protocol === "https:";
    const host = origin.hostname.replace(/^\[|\]$/g, "");
    const permitted = (address = ""): boolean => this.#policy.permits(address, secure);

    const addresses = net.isIP(host) ? [host] : await this.#resolve(host).catch(failAs("dns"));
    if (!addresses.every(permitted)) throw new ConnectFailure("blocked");

    const port = Number(origin.port) || (secure ? 443 : 80);
    const socket = await this.#dialFirstToAnswer(addresses, port, signal).catch(failAs("connect"));
    if (!permitted(socket.remoteAddress)) {
      socket.destroy();
      throw new ConnectFailure("blocked");
    }
    if (!secure) return socket;

    const secured = tls.connect({
      socket,
      host,
      servername: net.isIP(host) ? undefined : host,
      secureContext: this.#secureContext,
      rejectUnauthorized: true,
      ALPNProtocols: ["http/1.1"],
    });
    return established(secured, "secureConnect", signal).catch(failAs("tls"));
  }

  #resolve(hostname: string): Promise<string[]> {
    const pending =
      this.#lookups.get(hostname) ??
      this.#network.resolve(hostname).finally(() => this.#lookups.delete(hostname));
    this.#lookups.set(hostname, pending);
    return pending;
  }

  // Node's autoSelectFamily abandons an address when it moves on, which fails a distant receiver whose
  // other family is dead. Here earlier tries keep running.
  async #dialFirstToAnswer(addresses: string[], port: number, signal: AbortSignal): Promise<net.Socket> {
    const sockets: net.Socket[] = [];
    const tries: Promise<net.Socket>[] = [];
    let winner: net.Socket | undefined;
    try {
      for (const [index, address] of alternateFamilies(addresses).entries()) {
        signal.throwIfAborted();
        const socket = this.#network.dial(address, port);
        sockets.push(socket);
        tries.push(established(socket, "connect", signal));
        const first = Promise.any(tries);
        winner = await (index === addresses.length - 1
          ? first
          : Promise.race([first.catch(() => undefined), sleep(nextAddressAfterMs, undefined)]));
        if (winner) return winner;
      }
      throw new ConnectFailure("connect");
    } finally {
      for (const socket of sockets) if (socket !== winner) socket.destroy();
    }
  }
}

function alternateFamilies(addresses: string[]): string[] {
  const family = net.isIP(addresses[0] ?? "");
  const same = addresses.filter((address) => net.isIP(address) === family);
  const other = addresses.filter((address) => net.isIP(address) !== family);
  return [
    ...same.flatMap((address, index) => [address, ...other.slice(index, index + 1)]),
    ...other.slice(same.length),
  ];
}

async function established(socket: net.Socket, event: string, signal: AbortSignal): Promise<net.Socket> {
  // A reset may come before undici listens for it; the closed socket then fails the request.
  socket.on("error", () => {});
  try {
    await once(socket, event, { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

function failAs(reason: FailureReason): () => never {
  return () => {
    throw new ConnectFailure(reason);
  };
}
