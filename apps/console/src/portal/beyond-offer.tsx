import type { ReactNode } from "react";
import { type Subscription, useSession } from "../session/session.ts";
import { Callout } from "../ui/states.tsx";

export function BeyondOfferCallout({ subscription }: { subscription: Subscription }): ReactNode {
  const { portal_link, mayExport } = useSession();
  const beyond = subscription.event_types.filter((type) => !mayExport([type]));
  if (!portal_link || portal_link.read_only || !subscription.enabled || beyond.length === 0) return null;
  return (
    <Callout tone="neutral" title="It receives event types that are no longer offered">
      It keeps receiving {beyond.includes("*") ? "every type of event" : beyond.join(", ")} until you change
      or disable it. To send to another URL, create a new subscription.
    </Callout>
  );
}
