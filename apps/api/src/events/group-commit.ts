import { setTimeout as sleep } from "node:timers/promises";
import { Batcher } from "@weave-outbox/runtime";
import {
  type CommittedEvents,
  commitEvents,
  type Database,
  databaseError,
  isLockFailure,
  isOutage,
  type NewEvent,
} from "@weave-outbox/store";
import pLimit, { type LimitFunction } from "p-limit";

type Appended = CommittedEvents["events"];

interface Request {
  events: NewEvent[];
  resolve(appended: Appended | Promise<Appended>): void;
  reject(error: unknown): void;
}

interface TenantLane {
  together: Batcher<Request>;
  pending: number;
}

const retryWithinMs = 100;
const giveUpAfterMs = 5_000;

/**
 * Commits the concurrent emits of one tenant in one statement. If that fails, each caller is tried alone,
 * so nobody gets another's error or waits on another's lock.
 */
export class GroupCommit {
  readonly #db: Database;
  readonly #onCommitted: (committed: CommittedEvents) => void;
  readonly #lanes = new Map<string, TenantLane>();

  constructor(db: Database, onCommitted: (committed: CommittedEvents) => void) {
    this.#db = db;
    this.#onCommitted = onCommitted;
  }

  /** Resolves only after the commit. */
  async append(tenantId: string, events: NewEvent[]): Promise<Appended> {
    const lane = this.#lanes.get(tenantId) ?? this.#openLane(tenantId);
    lane.pending++;
    try {
      return await new Promise((resolve, reject) => lane.together.add({ events, resolve, reject }));
    } finally {
      if (--lane.pending === 0) this.#lanes.delete(tenantId);
    }
  }

  #openLane(tenantId: string): TenantLane {
    const alone = pLimit(2);
    const together = new Batcher<Request>(async (requests) => {
      try {
        const appended = await this.#commit(
          tenantId,
          requests.flatMap(({ events }) => events),
        );
        for (const { events, resolve } of requests) resolve(appended.splice(0, events.length));
      } catch (error) {
        // After an outage the group may have committed, so it must not be run again.
        const rolledBack = databaseError(error) && !isOutage(error);
        for (const { events, resolve, reject } of requests) {
          if (rolledBack) resolve(this.#commitAlone(tenantId, events, alone));
          else reject(error);
        }
      }
    });
    const lane = { together, pending: 0 };
    this.#lanes.set(tenantId, lane);
    return lane;
  }

  async #commitAlone(tenantId: string, events: NewEvent[], limit: LimitFunction): Promise<Appended> {
    const giveUpAt = performance.now() + giveUpAfterMs;
    for (;;) {
      try {
        return await limit(() => this.#commit(tenantId, events));
      } catch (error) {
        if (!isLockFailure(error) || performance.now() > giveUpAt) throw error;
        await sleep(retryWithinMs * Math.random());
      }
    }
  }

  async #commit(tenantId: string, events: NewEvent[]): Promise<Appended> {
    const committed = await commitEvents(this.#db, tenantId, events);
    this.#onCommitted(committed);
    return committed.events;
  }
}
