import type { WeaveClient } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { ReplayButton } from "../remedies/replay.tsx";
import { useSession } from "../session/session.ts";
import { ActionButton, ConfirmButton } from "../ui/buttons.tsx";
import type { Delivery } from "./delivery-table.tsx";
import type { Story } from "./story.ts";

function sendNow(weave: WeaveClient, { id, status }: Delivery): Promise<unknown> {
  if (status === "delivered") return weave.resendDelivery(id);
  return status === "incident" ? weave.retryDelivery(id) : weave.hastenDelivery(id);
}

export function DeliveryActions({ delivery, revision, subscription }: Story): ReactNode {
  const { may } = useSession();
  const { id, status, closed_at, blocked_by, replaced_by, event_id } = delivery;
  if (replaced_by || subscription.deleted_at || !may("delivery.retry", revision, id)) return null;
  const isUnfinished = status !== "delivered" && !closed_at;
  const canSend =
    status !== "leased" && !blocked_by && (subscription.enabled || revision.kind === "reviewed");
  // Sending keeps to the revision that it is pinned to, and only a replay reaches the current one.
  const canReplay =
    revision.id !== subscription.id && subscription.enabled && may("delivery.retry", subscription);
  return (
    <>
      {isUnfinished && (
        <ConfirmButton
          label="Close"
          title="Close this delivery?"
          act={(weave) => weave.closeDelivery(id)}
          done="Closed."
        >
          {status === "leased" ? "The attempt under way is its last." : "It will not be sent."} It stays on
          record, but no longer alerts or holds up its ordering key.
        </ConfirmButton>
      )}
      {canReplay && <ReplayButton subscription={subscription} eventId={event_id} />}
      {canSend && (
        <ActionButton
          label="Send now"
          className={isUnfinished ? "primary" : undefined}
          act={(weave) => sendNow(weave, delivery)}
          done={
            subscription.paused
              ? "It will be sent once its subscription is resumed."
              : "It is queued to go now."
          }
        />
      )}
    </>
  );
}
