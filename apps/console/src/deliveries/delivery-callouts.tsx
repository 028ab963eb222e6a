import type { ReactNode } from "react";
import { Link } from "wouter";
import { useHealthOf } from "../subscriptions/health.tsx";
import { Callout } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { explain } from "./explanations.ts";
import type { Story } from "./story.ts";

/** What went wrong with a delivery, and what it is waiting for. */
export function DeliveryCallouts({ delivery, attempts, subscription, revision }: Story): ReactNode {
  const { status, code, blocked_by, replaced_by, next_attempt_at, closed_at, delivered_at } = delivery;
  const health = useHealthOf(subscription.name, next_attempt_at !== null).data;
  if (replaced_by) {
    return (
      <Callout tone="neutral">
        <Link href={`/deliveries/${replaced_by}`}>A later delivery</Link> of this event took its place. This
        one needs nothing more.
      </Callout>
    );
  }
  const trouble = !closed_at && code && code !== "ACK" && explain({ ...delivery, code });
  const isWaitingForEnabling =
    status === "incident" && !subscription.enabled && !subscription.deleted_at && revision.kind === "url";
  const wasEdited = revision.revision > (attempts.at(-1)?.revision ?? revision.revision);
  return (
    <>
      {trouble && delivered_at && (
        <Callout tone="warn" title="Sending it again failed">
          {trouble.title}. It still counts as delivered, since the receiver accepted it{" "}
          <Time at={delivered_at} />.
        </Callout>
      )}
      {trouble && !delivered_at && (
        <Callout tone={status === "incident" ? "bad" : "warn"} title={trouble.title}>
          {trouble.remedy}{" "}
          {status === "retry" && "It will be retried on schedule. To retry it sooner, choose Send now. "}
          {wasEdited && "The subscription has been edited since, and the next attempt uses its new settings."}
        </Callout>
      )}
      {isWaitingForEnabling && (
        <Callout tone="warn">
          It cannot be sent until <Link href={`/subscriptions/${subscription.name}`}>its subscription</Link>{" "}
          is enabled.
        </Callout>
      )}
      {blocked_by && (
        <Callout tone="warn">
          It waits for <Link href={`/deliveries/${blocked_by}`}>an earlier delivery</Link> with the same
          ordering key.
        </Callout>
      )}
      {subscription.paused && next_attempt_at && (
        <Callout tone="warn">It waits until its subscription is resumed.</Callout>
      )}
      {next_attempt_at && health?.next_probe_at && (
        <Callout tone="warn" title="Its receiver is failing">
          Only one delivery is tried at a time until the receiver accepts one. Choose Send now to try this one
          next.
        </Callout>
      )}
    </>
  );
}
