import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Subscription } from "../session/session.ts";
import { useHealthOf } from "../subscriptions/health.tsx";
import { Callout } from "../ui/states.tsx";
import type { Attempt } from "./attempt-timeline.tsx";
import type { Delivery } from "./delivery-table.tsx";
import { explain } from "./explanations.ts";

interface Props {
  delivery: Delivery;
  attempts: Attempt[];
  revision: Subscription;
  /** The delivery of the same event on a later revision, if this one was closed in its favour. */
  successor: Delivery | undefined;
}

/** What went wrong with a delivery, and what it is waiting for. */
export function DeliveryCallouts({ delivery, attempts, revision, successor }: Props): ReactNode {
  const { status, code, blocked_by, next_attempt_at } = delivery;
  const health = useHealthOf(revision.name, next_attempt_at !== null).data;
  if (successor) {
    return (
      <Callout tone="neutral" title="It moved to a later revision">
        This event has <Link href={`/deliveries/${successor.id}`}>a new delivery</Link> there. This one needs
        nothing more.
      </Callout>
    );
  }
  const trouble = !delivery.closed_at && code && code !== "ACK" && explain({ ...attempts.at(-1), code });
  return (
    <>
      {trouble && (
        <Callout tone={status === "incident" ? "bad" : "warn"} title={trouble.title}>
          {trouble.remedy} {status === "retry" && "It goes again on schedule, or sooner with Send now."}
        </Callout>
      )}
      {blocked_by && (
        <Callout tone="warn">
          It waits for <Link href={`/deliveries/${blocked_by}`}>an earlier delivery</Link> with the same
          ordering key.
        </Callout>
      )}
      {revision.paused && next_attempt_at && (
        <Callout tone="warn">It waits until its subscription is resumed.</Callout>
      )}
      {next_attempt_at && health?.next_probe_at && (
        <Callout tone="warn" title="Its receiver is failing">
          Sending has slowed to single probes until one is accepted. Send now makes this one the next probe.
        </Callout>
      )}
    </>
  );
}
