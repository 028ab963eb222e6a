import type { ReactNode } from "react";
import { TestButton } from "../catalogue/test-button.tsx";
import { SendAllButton } from "../remedies/bulk-actions.tsx";
import { ReplayButton } from "../remedies/replay.tsx";
import { type Subscription, useSession } from "../session/session.ts";
import { ActionButton } from "../ui/buttons.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { EditForm } from "./form/edit-form.tsx";
import { DisableButton, EnableButton } from "./switches.tsx";

interface Props {
  subscription: Subscription;
  /** Whether it has waiting deliveries or open incidents. */
  hasUnsent: boolean;
}

export function SubscriptionActions({ subscription, hasUnsent }: Props): ReactNode {
  const { may, maySome, mayExport, portal_link } = useSession();
  const { name, kind, enabled, paused, event_types } = subscription;
  const manages = may("subscription.manage", subscription);
  const edits =
    manages &&
    (portal_link !== null || mayExport(event_types)) &&
    (kind === "url" || (maySome("connection.manage") && maySome("connection.bind")));
  return (
    <>
      {enabled && manages && (
        <>
          <TestButton subscription={subscription} />
          <ActionButton
            label={paused ? "Resume" : "Pause"}
            act={(weave) => (paused ? weave.resumeSubscription(name) : weave.pauseSubscription(name))}
            done={paused ? "Resumed." : "Paused. Deliveries will wait."}
          />
          <DisableButton subscription={subscription} />
        </>
      )}
      {enabled && may("delivery.retry", subscription) && (
        <>
          {hasUnsent && <SendAllButton filter={{ subscription: name }} />}
          <ReplayButton subscription={subscription} />
        </>
      )}
      {edits && (
        <DialogButton label="Edit" title={`Edit ${name}`} className={enabled ? "primary" : undefined}>
          <EditForm current={subscription} />
        </DialogButton>
      )}
      {!enabled && <EnableButton subscription={subscription} />}
    </>
  );
}
