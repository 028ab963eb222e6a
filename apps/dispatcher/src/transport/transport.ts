import type { AddressPolicy } from "@weave-outbox/runtime";
import { type Connection, ConnectionPool } from "./connection-pool.ts";
import { ConnectionQueues } from "./connection-queues.ts";
import { Exchange, type Post, type PostResult } from "./exchange.ts";
import { GuardedConnector, type Network } from "./guarded-connector.ts";

/**
 * Outbound HTTP under one address policy: no redirects, no retries and no proxy. Each policy has its own
 * transport, so a socket opened under one is never used under the other.
 */
export class Transport {
  readonly connections: ConnectionQueues;
  readonly #pool: ConnectionPool;
  readonly #open = new Set<Exchange>();
  #closed = false;

  constructor(policy: AddressPolicy, maxIdleSockets: number, network?: Network) {
    this.#pool = new ConnectionPool(new GuardedConnector(policy, network), maxIdleSockets);
    this.connections = new ConnectionQueues(this.#pool);
  }

  get idleOrigins(): number {
    return this.#pool.idleOrigins;
  }

  /** Gives the connection back when the exchange ends. Without one it takes its own, past the queues. */
  post(post: Post, connection: Connection = this.#pool.borrow(post.origin)): Promise<PostResult> {
    if (this.#closed) {
      this.connections.giveBack(connection, false);
      return Promise.resolve({ kind: "withheld" });
    }
    return new Promise((resolve) => {
      const exchange = new Exchange(post.timeoutMs, (result, reusable) => {
        this.#open.delete(exchange);
        this.connections.giveBack(connection, reusable);
        resolve(result);
      });
      this.#open.add(exchange);
      exchange.start(connection, post);
    });
  }

  /** Cancels what is in flight and closes every socket. */
  close(): void {
    this.#closed = true;
    for (const exchange of this.#open) exchange.cutOff({ kind: "cancelled" });
    this.#pool.close();
  }
}
