import type { ReactNode } from "react";
import { ReplayButton } from "../incidents/bulk-actions.tsx";
import { useRead } from "../session/requests.ts";
import { type Subscription, useSession } from "../session/session.ts";
import { ActionButton, ConfirmButton } from "../ui/buttons.tsx";
import type { Delivery } from "./delivery-table.tsx";

interface Props {
  delivery: Delivery;
  revision: Subscription;
  /** When this event was first queued for the subscription, which is how a replay finds it. */
  firstQueuedAt: string;
}

export function DeliveryActions({ delivery, revision, firstQueuedAt }: Props): ReactNode {
  const { may } = useSession();
  const { id, status, closed_at, subscription_name: name } = delivery;
  const current = useRead(["subscription", name], (weave) => weave.readSubscription(name)).data ?? revision;
  if (!may("delivery.retry", revision, id)) return null;

  // A URL that was replaced or disabled gets no more requests.
  const canSend = revision.url === null || (revision.url === current.url && current.active);
  const canReplay = current.id !== revision.id && current.active && may("delivery.retry", current);
  if (status === "delivered") {
    return (
      canSend && (
        <ActionButton
          label="Resend"
          act={(weave) => weave.resendDelivery(id)}
          done="It will be sent once more."
        />
      )
    );
  }
  if (delivery.next_attempt_at && canSend) {
    return (
      <ActionButton
        label="Try now"
        act={(weave) => weave.hastenDelivery(id)}
        done="Its next attempt is due now."
      />
    );
  }
  if (status !== "incident") return null;
  return (
    <>
      {!closed_at && (
        <ConfirmButton
          label="Close incident"
          title="Close this incident?"
          act={(weave) => weave.closeDelivery(id)}
          done="Closed."
        >
          It stays on record, but no longer alerts or holds up its ordering key.
        </ConfirmButton>
      )}
      {canReplay && (
        <ReplayButton name={name} moment={firstQueuedAt} className={canSend ? undefined : "primary"} />
      )}
      {canSend && (
        <ActionButton
          label="Retry"
          className="primary"
          act={(weave) => weave.retryDelivery(id)}
          done="It gets one more attempt."
        />
      )}
    </>
  );
}
