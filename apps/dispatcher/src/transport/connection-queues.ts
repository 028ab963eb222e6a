import type { Connection } from "./connection.ts";
import type { ConnectionPool } from "./connection-pool.ts";
import type { OutgoingRequest } from "./request.ts";

export interface Borrower {
  readonly request: OutgoingRequest;
  readonly key: string;
  /** Takes the loan, or the news that the process may open no more connections. */
  start(connection: Connection | undefined): void;
}

interface Queue {
  /** The limit on `opening`, as the latest borrower gave it. */
  mayOpen: number;
  /** Loans of connections that were new. */
  readonly opening: Set<Borrower>;
  members: number;
  readonly waiting: Borrower[];
  isServing: boolean;
}

/**
 * Lets each revision open only a few connections at a time; its other sends wait for one to come back. A busy
 * server accepts slowly, and a flood of new connections would time out in its backlog and be sent twice.
 * The queue is the revision's, not the origin's, so that one hanging path delays no other.
 */
export class ConnectionQueues {
  readonly #pool: ConnectionPool;
  readonly #queues = new Map<string, Queue>();

  constructor(pool: ConnectionPool) {
    this.#pool = pool;
  }

  /** Starts the borrower, now or later. It must `leave` once its connection is back in the pool. */
  join(borrower: Borrower): void {
    const { key, request } = borrower;
    if (!request.queue) {
      borrower.start(this.#pool.takeIdle(key, request) ?? this.#pool.create(key, request.origin));
      return;
    }
    const { id, mayOpen } = request.queue;
    let queue = this.#queues.get(id);
    if (!queue) {
      queue = { mayOpen, opening: new Set(), members: 0, waiting: [], isServing: false };
      this.#queues.set(id, queue);
    }
    queue.mayOpen = mayOpen;
    queue.members++;
    queue.waiting.push(borrower);
    this.#serve(queue);
  }

  leave(borrower: Borrower): void {
    const id = borrower.request.queue?.id;
    const queue = id === undefined ? undefined : this.#queues.get(id);
    if (id === undefined || !queue) return;
    queue.opening.delete(borrower);
    if (--queue.members === 0) this.#queues.delete(id);
    else this.#serve(queue);
  }

  /** Forgets who is waiting. */
  close(): void {
    this.#queues.clear();
  }

  #serve(queue: Queue): void {
    // A borrower may leave as soon as it starts, and a long line of them would overflow the stack.
    if (queue.isServing) return;
    queue.isServing = true;
    for (let next = queue.waiting[0]; next; next = queue.waiting[0]) {
      const idle = this.#pool.takeIdle(next.key, next.request);
      if (!idle && queue.opening.size >= queue.mayOpen) break;
      if (!idle) queue.opening.add(next);
      queue.waiting.shift();
      next.start(idle ?? this.#pool.create(next.key, next.request.origin));
    }
    queue.isServing = false;
  }
}
