import { type AuthorityFacts, type LeaseEnd, sendingVerdict, type Verdict } from "@weave-outbox/core";
import { Batcher, type Logger } from "@weave-outbox/runtime";
import { type Database, type HeldLease, recheckLeases } from "@weave-outbox/store";

/** Why a lease may not be sent: an end to settle, or that it belongs to someone else now. */
export type Refusal = LeaseEnd | { kind: "lost" };

// Facts are read afresh by every statement, so this spans only the leases of one answer.
const lastVerdicts = new WeakMap<AuthorityFacts, { eventType: string; verdict: Verdict }>();

export function refusalFor(authority: AuthorityFacts, eventType: string): Refusal | null {
  let last = lastVerdicts.get(authority);
  if (last?.eventType !== eventType) {
    last = { eventType, verdict: sendingVerdict(authority, eventType) };
    lastVerdicts.set(authority, last);
  }
  const { verdict } = last;
  return verdict === "authorized" ? null : { kind: verdict };
}

/** Asks the database again whether leases are still held and authorized, many to a statement. */
export class AuthorityChecker {
  readonly #batcher: Batcher<HeldLease & { answer: (refusal: Refusal | null) => void }>;

  constructor(db: Database, logger: Logger) {
    this.#batcher = new Batcher(async (asked) => {
      try {
        const authorities = await recheckLeases(db, asked);
        for (const [index, { lease, answer }] of asked.entries()) {
          const authority = authorities[index];
          answer(authority ? refusalFor(authority, lease.eventType) : { kind: "lost" });
        }
      } catch (error) {
        logger.error({ err: error }, "authority could not be checked; handing the deliveries back");
        for (const { answer } of asked) answer({ kind: "unsent", delayMs: 1_000 });
      }
    });
  }

  check({ subscription, lease }: HeldLease): Promise<Refusal | null> {
    return new Promise((answer) => this.#batcher.add({ subscription, lease, answer }));
  }
}
