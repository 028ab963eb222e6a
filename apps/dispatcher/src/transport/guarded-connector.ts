import net from "node:net";
import type { AddressPolicy, EgressProxy } from "@weave-outbox/runtime";
import { ConnectFailure, failAs, LocalFault } from "./failures.ts";
import type { NameResolver } from "./name-resolver.ts";
import { tunnel } from "./proxy-tunnel.ts";
import type { NetworkName, OutgoingRequest } from "./request.ts";
import { AddressRace, connected, type Dial } from "./sockets.ts";
import { TlsClient } from "./tls-client.ts";

export interface ConnectorOptions {
  policies: Record<NetworkName, AddressPolicy>;
  proxy?: EgressProxy;
  /** Sockets for trying several addresses of a name at once, shared by all connections. */
  spareSockets: number;
  /** This and `dial` are the two ways in which the connector touches the network. */
  resolver: Pick<NameResolver, "resolve">;
  dial: Dial;
}

/** One connection in the making. */
export interface Dialling {
  signal: AbortSignal;
  /** What it would mean if time ran out at the present step. Without one it is a plain timeout. */
  onTimeout: ConnectFailure | LocalFault | undefined;
}

const lookupHangs = new ConnectFailure("dns");
const proxyHangs = new LocalFault("the proxy in WEAVE_EGRESS_PROXY accepted no connection in time");

/** Opens sockets only to addresses that a policy permits, and only to the very addresses it checked. */
export class GuardedConnector {
  readonly #options: ConnectorOptions;
  readonly #race: AddressRace;
  readonly #tls = new TlsClient();

  constructor(options: ConnectorOptions) {
    this.#options = options;
    this.#race = new AddressRace(options.spareSockets);
  }

  async connect(request: OutgoingRequest, key: string, dialling: Dialling): Promise<net.Socket> {
    const { policies, proxy, dial } = this.#options;
    const origin = new URL(request.origin);
    const secure = origin.protocol === "https:";
    const host = origin.hostname.replace(/^\[|\]$/g, "");
    const port = Number(origin.port) || (secure ? 443 : 80);
    const context = secure && this.#tls.contextFor(request.tls);
    const permitted = (address = ""): boolean => policies[request.network].permits(address, secure);

    dialling.onTimeout = lookupHangs;
    const addresses = await this.#addressesOf(host, dialling.signal).catch(failAs("dns"));
    dialling.onTimeout = proxy && proxyHangs;
    if (!addresses.every(permitted)) throw new ConnectFailure("blocked");

    const open = async (address: string, signal: AbortSignal): Promise<net.Socket> => {
      if (!proxy) return connected(dial, address, port, signal);
      const toProxy = await this.#reach(proxy, signal);
      const blameReceiver = (): void => {
        dialling.onTimeout = undefined;
      };
      // A SOCKS proxy greets us before it dials. An HTTP proxy says nothing until the receiver has.
      if (proxy.protocol === "socks5") toProxy.once("data", blameReceiver);
      else blameReceiver();
      return tunnel(toProxy, proxy, { address, port }, signal);
    };
    const socket = await this.#race.first(addresses, open, dialling.signal).catch(failAs("connect"));
    const peer = socket.remoteAddress;
    if (!proxy && !permitted(peer)) {
      socket.destroy();
      // A socket that was reset at once no longer knows its peer.
      throw new ConnectFailure(peer ? "blocked" : "reset");
    }
    if (!context) return socket;
    return this.#tls.secure(socket, { host, key, context }, dialling.signal).catch(failAs("tls"));
  }

  async #addressesOf(host: string, signal: AbortSignal): Promise<string[]> {
    return net.isIP(host) ? [host] : this.#options.resolver.resolve(host, signal);
  }

  /** The operator chose the proxy, so no address policy applies to it. */
  async #reach({ host, port }: EgressProxy, signal: AbortSignal): Promise<net.Socket> {
    try {
      return await this.#race.first(
        await this.#addressesOf(host, signal),
        (address, trySignal) => connected(this.#options.dial, address, port, trySignal),
        signal,
      );
    } catch (error) {
      if (error instanceof LocalFault || signal.aborted) throw error;
      const { code } = error as NodeJS.ErrnoException;
      throw new LocalFault(`the proxy in WEAVE_EGRESS_PROXY cannot be reached (${code})`);
    }
  }
}
