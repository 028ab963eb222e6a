import type { Connection, ConnectionPool } from "./connection-pool.ts";

/** The connections of one subscription revision. */
interface Queue {
  readonly routeId: string;
  readonly origin: string;
  /** The limit on `opening`, as the latest borrower gave it. */
  mayOpen: number;
  /** New connections that have not answered yet. */
  opening: number;
  lent: number;
  readonly waiting: ((connection: Connection) => void)[];
}

/**
 * Lets each route open only a few connections at a time; its other sends wait for one to come back. A busy
 * server accepts slowly, and a flood of new connections would time out in its backlog and be sent twice.
 * The queue is the route's, not the origin's, so that one hanging path delays no other.
 */
export class ConnectionQueues {
  readonly #pool: ConnectionPool;
  readonly #queues = new Map<string, Queue>();
  readonly #lenders = new Map<Connection, Queue>();

  constructor(pool: ConnectionPool) {
    this.#pool = pool;
  }

  /** A promise means a wait, which only `giveBack` ends: every loan must come back, used or not. */
  borrow(routeId: string, origin: string, mayOpen: number): Connection | Promise<Connection> {
    let queue = this.#queues.get(routeId);
    if (!queue) {
      queue = { routeId, origin, mayOpen, opening: 0, lent: 0, waiting: [] };
      this.#queues.set(routeId, queue);
    }
    queue.mayOpen = mayOpen;
    const { waiting } = queue;
    if (waiting.length === 0 && this.#canLend(queue)) return this.#lend(queue);
    return new Promise((resolve) => waiting.push(resolve));
  }

  giveBack(connection: Connection, reusable: boolean): void {
    const { isNew } = connection;
    if (reusable) this.#pool.giveBack(connection);
    else connection.close();

    const queue = this.#lenders.get(connection);
    if (!queue) return;
    this.#lenders.delete(connection);
    queue.lent--;
    if (isNew) queue.opening--;
    while (queue.waiting.length > 0 && this.#canLend(queue)) {
      queue.waiting.shift()?.(this.#lend(queue));
    }
    if (queue.lent === 0) this.#queues.delete(queue.routeId);
  }

  #canLend({ origin, opening, mayOpen }: Queue): boolean {
    return opening < mayOpen || this.#pool.hasIdle(origin);
  }

  #lend(queue: Queue): Connection {
    const connection = this.#pool.borrow(queue.origin);
    this.#lenders.set(connection, queue);
    queue.lent++;
    if (connection.isNew) queue.opening++;
    return connection;
  }
}
