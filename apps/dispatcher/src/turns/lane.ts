import type { LeaseEnd } from "@weave-outbox/core";
import type { ClaimOrder, SubscriptionKey } from "@weave-outbox/store";

/** How far a subscription is trusted to give its slots back promptly. */
export type Standing = "answering" | "unproven" | "suspect";

/** One subscription's part of one claim. */
export interface Turn extends ClaimOrder {
  subscription: Lane;
  startedAt: number;
  /** Slots reserved or still sending. */
  open: number;
}

export interface Load {
  slots: number;
  bytes: number;
}

export interface SendResult {
  /** Null when there is nothing to settle: the lease was lost, or shutdown cut the send off. */
  end: LeaseEnd | null;
  durationMs?: number;
  /** How long it waited for a connection. */
  queuedMs?: number;
}

const initialWindow = 8;
const minWindow = 4;
const msPerNewConnection = 2;
const quickBelowMs = 50;
const maxQueuedMs = 40;
const overdueAfterMs = 1_000;
const silentAfterMs = 3_000;
const coolsAfterMs = 2_000;
const fullPassEveryMs = 1_000;

/** What this process knows of one subscription. It holds no deliveries, so losing it loses nothing. */
export class Lane implements SubscriptionKey {
  readonly tenantId: string;
  readonly environmentId: string;
  readonly subscriptionId: string;
  readonly load: Load = { slots: 0, bytes: 0 };
  /** Oldest first. */
  readonly turns = new Set<Turn>();
  /** The queue may hold ready deliveries for it. */
  wantsTurn = false;
  restsUntil = 0;
  lastActiveAt: number;
  lastAcknowledgedAt = -Infinity;
  /** The database has heard of failures, and must hear of the next acknowledgment. */
  hasReportedFailure = false;
  #lastAnsweredAt = -Infinity;
  /** Its last send got no response, or only a slow rejection. */
  #isStalled = false;
  #window = initialWindow;
  #quickestAnswerMs: number | undefined;
  /** The last delivery taken, while there is a backlog behind it. */
  #position: string | null = null;
  #fullPassAt = 0;

  constructor({ tenantId, environmentId, subscriptionId }: SubscriptionKey, now: number) {
    this.lastActiveAt = now;
    this.tenantId = tenantId;
    this.environmentId = environmentId;
    this.subscriptionId = subscriptionId;
  }

  standing(now: number): Standing {
    const [oldest] = this.turns;
    if (this.#isStalled || (oldest && now - oldest.startedAt > overdueAfterMs)) return "suspect";
    return this.#lastAnsweredAt === -Infinity ? "unproven" : "answering";
  }

  isSilent(now: number): boolean {
    return now - this.#lastAnsweredAt > silentAfterMs;
  }

  /** How many sends may be in flight. After a quiet spell it starts small again. */
  window(now: number): number {
    if (this.load.slots === 0 && now - this.lastActiveAt > coolsAfterMs) {
      this.#window = Math.min(this.#window, initialWindow);
      this.#quickestAnswerMs = undefined;
    }
    return this.#window;
  }

  /** Its sends are limited by the processor, and not by how many are in flight. */
  get isQuick(): boolean {
    return (this.#quickestAnswerMs ?? Infinity) < quickBelowMs;
  }

  /** How many new connections may await their first answer. A receiver that is slow by nature needs more. */
  get mayOpen(): number {
    return Math.max(initialWindow, (this.#quickestAnswerMs ?? 0) / msPerNewConnection);
  }

  /** Where to resume. Once a second it is the start, where late commits and woken retries land. */
  resumeAfter(now: number): string | null {
    if (now - this.#fullPassAt > fullPassEveryMs) this.#position = null;
    if (this.#position === null) this.#fullPassAt = now;
    return this.#position;
  }

  reached(position: string | null): void {
    this.#position = position;
  }

  /** Another dispatcher has found it silent. */
  suspectIfUnproven(): void {
    if (this.#lastAnsweredAt === -Infinity) this.#isStalled = true;
  }

  /** Adapts its standing and its window to how a send ended. */
  learn({ end, durationMs = 0, queuedMs = 0 }: SendResult, now: number): void {
    if (!end) return;
    this.lastActiveAt = now;
    if (end.kind !== "acknowledged" && end.kind !== "rejected" && end.kind !== "failed") return;
    // A prompt rejection gives its slot back as an acknowledgment does.
    this.#isStalled = end.kind === "failed" || (end.kind === "rejected" && durationMs > overdueAfterMs);
    if (!this.#isStalled) this.#lastAnsweredAt = now;

    if (end.kind === "acknowledged") {
      this.lastAcknowledgedAt = now;
      this.#adaptToAcknowledgment(durationMs, queuedMs);
    } else if (end.kind === "failed" || end.status === 429 || end.status >= 500) {
      this.#window = Math.max(minWindow, this.#window >> 1);
    }
  }

  #adaptToAcknowledgment(durationMs: number, queuedMs: number): void {
    this.#quickestAnswerMs = Math.min(durationMs, this.#quickestAnswerMs ?? Infinity);
    if (queuedMs > Math.max(maxQueuedMs, 2 * this.#quickestAnswerMs)) {
      const narrower = Math.min(this.#window, 2 * this.load.slots) - 1;
      this.#window = Math.min(this.#window, Math.max(2 * initialWindow, narrower));
    } else if (this.wantsTurn && this.#window <= 2 * this.load.slots) {
      // A trickle proves nothing about a flood: the window grows only while there is work to fill it.
      this.#window++;
    }
  }
}
