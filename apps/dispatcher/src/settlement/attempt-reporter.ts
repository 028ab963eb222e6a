import type { Logger } from "@weave-outbox/runtime";
import type { GivenUp } from "@weave-outbox/store";
import { Counter, Histogram, type Registry } from "prom-client";
import type { EndedAttempt } from "./settler.ts";

const parkedMessage = "delivery parked as an incident";

/** One log line and the metrics for each settled attempt. */
export class AttemptReporter {
  readonly #logger: Logger;
  readonly #attempts: Counter<"outcome" | "reason">;
  readonly #fencedOut: Counter;
  readonly #expiredLeases: Counter;
  readonly #httpSeconds: Histogram;
  readonly #deliverySeconds: Histogram;

  constructor(logger: Logger, registry: Registry) {
    const registers = [registry];
    this.#logger = logger;
    this.#attempts = new Counter({
      name: "weave_attempts_total",
      help: "Attempts recorded, by outcome and, for DELIVERY_FAILED, reason.",
      labelNames: ["outcome", "reason"],
      registers,
    });
    this.#fencedOut = new Counter({
      name: "weave_fenced_out_total",
      help: "Results dropped because their lease had expired or passed to another dispatcher.",
      registers,
    });
    this.#expiredLeases = new Counter({
      name: "weave_expired_leases_total",
      help: "Leases that ran out unsettled and were recorded as ACK_UNKNOWN.",
      registers,
    });
    this.#httpSeconds = new Histogram({
      name: "weave_attempt_http_seconds",
      help: "Time from the start of a request to its response or failure.",
      buckets: [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
      registers,
    });
    this.#deliverySeconds = new Histogram({
      name: "weave_delivery_seconds",
      help: "Time from emitting an event to recording its acknowledgment.",
      buckets: [0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 3_600, 86_400],
      registers,
    });
  }

  settled(attempt: EndedAttempt): void {
    const { end, transition, durationMs, emittedAtMs } = attempt;
    const { outcome, action } = transition;
    if (end.kind === "dropped" && action === "requeue") {
      this.#log("debug", attempt, "a kept connection was closed; sending again");
      return;
    }
    if (outcome !== null) this.#attempts.inc("reason" in end ? { outcome, reason: end.reason } : { outcome });
    if (durationMs !== undefined) this.#httpSeconds.observe(durationMs / 1000);
    if (end.kind === "expired") this.#expiredLeases.inc();
    if (outcome === "ACK" && emittedAtMs)
      this.#deliverySeconds.observe(Math.max(0, Date.now() - emittedAtMs) / 1000);

    if (action === "park" && attempt.lease.lastOutcome === "ACK") this.#log("info", attempt, "resend failed");
    else if (action === "park") this.#log("warn", attempt, parkedMessage);
    else if (action === "delivered") this.#log("debug", attempt, "delivered");
    else if (outcome !== null) this.#log("info", attempt, "attempt failed; it will be retried");
  }

  gaveUp({ subscription, eventId, deliveryId, code }: GivenUp): void {
    this.#logger.warn(
      { environment_id: subscription.environmentId, event_id: eventId, delivery_id: deliveryId, code },
      parkedMessage,
    );
  }

  fencedOut(attempt: EndedAttempt): void {
    this.#fencedOut.inc();
    this.#log("warn", attempt, "result dropped: the lease was no longer held");
  }

  #log(level: "debug" | "info" | "warn", attempt: EndedAttempt, message: string): void {
    if (!this.#logger.isLevelEnabled(level)) return;
    const { subscription, lease, end, transition } = attempt;
    this.#logger[level](
      {
        environment_id: subscription.environmentId,
        event_id: attempt.eventId,
        delivery_id: lease.deliveryId,
        attempt_id: lease.token,
        code: "code" in transition ? transition.code : transition.outcome,
        http_status: "status" in end ? end.status : undefined,
        reason: "reason" in end ? end.reason : undefined,
        cause: "cause" in end ? end.cause : undefined,
        duration_ms: attempt.durationMs,
      },
      message,
    );
  }
}
