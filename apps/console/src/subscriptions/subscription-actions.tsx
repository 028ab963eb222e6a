import type { ReactNode } from "react";
import { SendAllButton } from "../remedies/bulk-actions.tsx";
import { ReplayButton } from "../remedies/replay.tsx";
import { type Subscription, useSession } from "../session/session.ts";
import { ActionButton, ConfirmButton } from "../ui/buttons.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { SubscriptionForm } from "./subscription-form.tsx";

export function SubscriptionActions({
  subscription,
  hasBacklog,
}: {
  subscription: Subscription;
  hasBacklog: boolean;
}): ReactNode {
  const { may, maySome, mayExport } = useSession();
  const { name, active, paused, url, event_types } = subscription;
  const manages = may("subscription.manage", subscription);
  const edits =
    manages &&
    mayExport(event_types) &&
    (url !== null || (maySome("connection.manage") && maySome("connection.bind")));
  return (
    <>
      {active && manages && (
        <>
          <ActionButton
            label="Send test event"
            act={(weave) => weave.testSubscription(name)}
            done="A weave.test event is queued."
          />
          <ActionButton
            label={paused ? "Resume" : "Pause"}
            act={(weave) => (paused ? weave.resumeSubscription(name) : weave.pauseSubscription(name))}
            done={paused ? "Resumed." : "Paused. Deliveries will wait."}
          />
          <ConfirmButton
            label="Disable"
            title={`Disable ${name}?`}
            act={(weave) => weave.disableSubscription(name)}
            done="Disabled."
          >
            New events will not be kept for it{url && ", and requests to its URL stop at once"}. To hold
            deliveries back without missing any, pause it instead.
          </ConfirmButton>
        </>
      )}
      {active && may("delivery.retry", subscription) && (
        <>
          {hasBacklog && <SendAllButton filter={{ subscription: name }} />}
          <ReplayButton name={name} />
        </>
      )}
      {edits && (
        <DialogButton label={active ? "Edit" : "Enable"} title={`Edit ${name}`} className="primary">
          <SubscriptionForm last={subscription} />
        </DialogButton>
      )}
    </>
  );
}
