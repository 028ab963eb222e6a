import { decide } from "@weave-outbox/core";
import type { Keyring, ServiceContext } from "@weave-outbox/runtime";
import type { ClaimedLease, Database } from "@weave-outbox/store";
import { flowNews } from "../settlement/flow-news.ts";
import type { Settler } from "../settlement/settler.ts";
import type { AttemptTracer } from "../tracing/attempt-tracer.ts";
import { openTransport } from "../transport/open-transport.ts";
import type { Transport } from "../transport/transport.ts";
import type { Consignment } from "../turns/claim-turns.ts";
import type { Turn } from "../turns/lane.ts";
import type { Scheduler } from "../turns/scheduler.ts";
import { type AttemptResult, attemptDelivery, type Batch, type Target } from "./attempt-delivery.ts";
import { AuthorityChecker } from "./authority-checker.ts";
import { CredentialResolver } from "./credentials.ts";
import { Pacer } from "./pacer.ts";
import { sealExcerpt } from "./response-excerpt.ts";

const minTurn = 4;

/** Sends the leases of a claim side by side. Each frees its slot and is settled as soon as it ends. */
export class Sender {
  readonly credentials: CredentialResolver;
  readonly pacer = new Pacer();
  readonly #context: ServiceContext;
  readonly #scheduler: Scheduler;
  readonly #settler: Settler;
  readonly #checker: AuthorityChecker;
  readonly #transport: Transport;
  readonly #keyring: Keyring;
  readonly #tracer: AttemptTracer | undefined;

  constructor(
    context: ServiceContext,
    db: Database,
    keyring: Keyring,
    scheduler: Scheduler,
    settler: Settler,
    tracer: AttemptTracer | undefined,
  ) {
    const { settings, logger } = context;
    this.credentials = new CredentialResolver(settings, keyring, logger);
    this.#context = context;
    this.#keyring = keyring;
    this.#tracer = tracer;
    this.#scheduler = scheduler;
    this.#settler = settler;
    this.#checker = new AuthorityChecker(db, logger);
    this.#transport = openTransport(context);
  }

  /** A turn may open a connection for each send. With many origins, only short turns find theirs still open. */
  get longestTurn(): number {
    return Math.max(minTurn, Math.floor(this.#transport.idlePerOrigin / 2));
  }

  send(consignments: Consignment[], claimedAt: number): void {
    const batch: Batch = {
      claimedAt,
      checkedAt: performance.now(),
      credentialsFor: this.credentials.forOneBatch(),
      checker: this.#checker,
      send: this.#transport.send,
      budgets: this.#context.settings.dispatch,
    };
    const starts = consignments.flatMap(({ revision, turn, leases }) => {
      const { origin } = new URL(revision.baseUrl);
      const target: Target = {
        revision,
        subscription: turn.subscription,
        origin: revision.kind === "url" || revision.allowedDestinations?.includes(origin) ? origin : null,
      };
      return leases.map((lease) => () => void this.#run(lease, target, turn, batch));
    });
    this.pacer.add(starts);
  }

  /** Cuts off what is in flight. Those leases stay unsettled, and are recovered when they expire. */
  cancel(): void {
    this.#transport.close();
  }

  async #run(lease: ClaimedLease, target: Target, turn: Turn, batch: Batch): Promise<void> {
    const span = this.#tracer?.start(lease, target.revision);
    let result: AttemptResult;
    try {
      result = await attemptDelivery(lease, target, batch, span?.traceparent);
    } catch (error) {
      // One row that cannot be sent must end as an incident like any other, not stop its batch.
      this.#context.logger.error(
        { err: error, delivery_id: lease.deliveryId },
        "a delivery could not be sent",
      );
      result = { end: { kind: "failed", reason: "protocol" } };
    }
    // The byte budget is about to be freed, so the data must not live on while the result is written.
    lease.data = "";
    const { end, durationMs, providerVersion, sample } = result;
    const { revision, subscription } = target;
    if (end) {
      const transition = decide(lease, revision.retry, end, Math.random());
      span?.end({ end, transition });
      const response =
        sample && end.kind === "rejected"
          ? await sealExcerpt(sample(), this.#keyring, subscription, lease.token)
          : undefined;
      this.#settler.add({
        subscription,
        lease,
        end,
        transition,
        durationMs,
        providerVersion,
        response,
        news: flowNews(end, lease, revision, turn),
        eventId: lease.eventId,
        emittedAtMs: lease.emittedAtMs,
      });
      // The rest of its backlog would only be handed back too.
      if (end.kind === "unsent" && end.delayMs > 0) this.#scheduler.rest(turn.subscription, end.delayMs);
    }
    this.#scheduler.release(turn, lease.bytes, result);
  }
}
