import type { AddressPolicy } from "@weave-outbox/runtime";
import { ConnectionPool } from "./connection-pool.ts";
import { Exchange, type Post, type PostResult } from "./exchange.ts";
import { GuardedConnector, type Network } from "./guarded-connector.ts";

/**
 * Outbound HTTP under one address policy: no redirects, no retries and no proxy. Each policy has its own
 * transport, so a socket opened under one is never used under the other.
 */
export class Transport {
  readonly #pool: ConnectionPool;
  readonly #open = new Set<Exchange>();
  #closed = false;

  constructor(policy: AddressPolicy, maxIdleSockets: number, network?: Network) {
    this.#pool = new ConnectionPool(new GuardedConnector(policy, network), maxIdleSockets);
  }

  post(post: Post): Promise<PostResult> {
    if (this.#closed) return Promise.resolve({ kind: "withheld" });
    return new Promise((resolve) => {
      const connection = this.#pool.borrow(post.origin);
      const exchange = new Exchange(post.timeoutMs, (result, reusable) => {
        this.#open.delete(exchange);
        if (reusable) this.#pool.giveBack(connection);
        else connection.close();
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
