import type { Logger } from "@weave-outbox/runtime";
import { ConnectionPool, type PoolLimits } from "./connection-pool.ts";
import { ConnectionQueues } from "./connection-queues.ts";
import { Exchange, type Surroundings } from "./exchange.ts";
import type { LocalFault } from "./failures.ts";
import { type ConnectorOptions, GuardedConnector } from "./guarded-connector.ts";
import type { Send } from "./request.ts";

export interface TransportOptions extends ConnectorOptions, PoolLimits {
  logger: Pick<Logger, "error">;
}

const logEachFaultEveryMs = 10_000;

/** The one way out. It follows no redirect and repeats no request. */
export class Transport {
  readonly #options: TransportOptions;
  readonly #around: Surroundings;
  readonly #queues: ConnectionQueues;
  readonly #unended = new Set<Exchange>();
  readonly #faultsLoggedAt = new Map<string, number>();
  #closed = false;

  constructor(options: TransportOptions) {
    const pool = new ConnectionPool(options);
    this.#options = options;
    this.#queues = new ConnectionQueues(pool);
    this.#around = {
      pool,
      connector: new GuardedConnector(options),
      report: (fault) => this.#report(fault),
      onEnd: (exchange) => {
        this.#unended.delete(exchange);
        this.#queues.leave(exchange);
      },
    };
  }

  /** How many idle connections each origin could keep, if all that have one shared alike. */
  get idlePerOrigin(): number {
    return this.#options.maxIdle / this.#around.pool.origins;
  }

  readonly send: Send = (request) =>
    new Promise((resolve) => {
      if (this.#closed) return resolve({ kind: "withheld", durationMs: 0, queuedMs: 0 });
      const exchange = new Exchange(request, this.#around, resolve);
      this.#unended.add(exchange);
      this.#queues.join(exchange);
    });

  /** Cancels what is in flight and closes every socket. */
  close(): void {
    this.#closed = true;
    this.#queues.close();
    for (const exchange of this.#unended) exchange.cancel();
    this.#around.pool.close();
  }

  #report({ message: cause }: LocalFault): void {
    const now = performance.now();
    if (now - (this.#faultsLoggedAt.get(cause) ?? -Infinity) < logEachFaultEveryMs) return;
    this.#faultsLoggedAt.set(cause, now);
    this.#options.logger.error(
      { cause },
      "a fault on this side stops connections; deliveries wait, and spend no attempt",
    );
  }
}
