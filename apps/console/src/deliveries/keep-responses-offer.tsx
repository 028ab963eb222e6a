import type { ReactNode } from "react";
import { type Subscription, useSession } from "../session/session.ts";
import { ActionButton } from "../ui/buttons.tsx";

/** Stands where a response would have been, had it been kept. It takes the subscription as it is now. */
export function KeepResponsesOffer({ subscription }: { subscription: Subscription }): ReactNode {
  const { may, mayExport } = useSession();
  const { id, kind, deleted_at, keep_responses, event_types } = subscription;
  if (deleted_at) return <small>Its body was not kept.</small>;
  if (kind === "reviewed") return <small>A reviewed connection never keeps a response.</small>;
  if (keep_responses) return <small>Its body was not kept. The next failed response will be.</small>;
  return (
    <>
      <small>
        Its body was not kept. This subscription can keep the first 1 KiB of later failed responses,
        encrypted.
      </small>
      {may("subscription.manage", subscription) && mayExport(event_types) && (
        <ActionButton
          label="Keep failed responses"
          act={(weave) => weave.updateSubscription(id, { keep_responses: true })}
          done="Failed responses will be kept, from the next attempt on."
        />
      )}
    </>
  );
}
