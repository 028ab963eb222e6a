import type { WeaveClient } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { type Subscription, useSession } from "../session/session.ts";
import { ActionButton, ConfirmButton } from "../ui/buttons.tsx";
import type { Delivery } from "./delivery-table.tsx";

function sendNow(weave: WeaveClient, { id, status }: Delivery): Promise<unknown> {
  if (status === "delivered") return weave.resendDelivery(id);
  return status === "incident" ? weave.retryDelivery(id) : weave.hastenDelivery(id);
}

export function DeliveryActions({
  delivery,
  revision,
}: {
  delivery: Delivery;
  revision: Subscription;
}): ReactNode {
  const { may } = useSession();
  const { id, status, closed_at, blocked_by } = delivery;
  if (!may("delivery.retry", revision, id)) return null;
  return (
    <>
      {status === "incident" && !closed_at && (
        <ConfirmButton
          label="Close"
          title="Close this delivery?"
          act={(weave) => weave.closeDelivery(id)}
          done="Closed."
        >
          It will not be sent. It stays on record, but no longer alerts or holds up its ordering key.
        </ConfirmButton>
      )}
      {status !== "leased" && !blocked_by && (
        <ActionButton
          label="Send now"
          className={status === "incident" && !closed_at ? "primary" : undefined}
          act={(weave) => sendNow(weave, delivery)}
          done="It is queued to go now."
        />
      )}
    </>
  );
}
