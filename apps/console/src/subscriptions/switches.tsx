// Disabling, enabling and deleting a subscription.

import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { worded } from "../portal/place.ts";
import { type Session, type Subscription, useSession } from "../session/session.ts";
import { ActionButton, ConfirmButton } from "../ui/buttons.tsx";
import { Callout } from "../ui/states.tsx";

interface Props {
  subscription: Subscription;
}

/** What enabling takes that this token lacks, if it lacks anything. */
function neededToEnable(
  { may, maySome, mayExport, portal_link }: Session,
  subscription: Subscription,
): string | undefined {
  if (portal_link?.read_only) return "a link that allows changes";
  if (portal_link)
    return mayExport(subscription.event_types) ? undefined : "removing the event types that are not on offer";
  const needs = [
    !may("subscription.manage", subscription) && "the deployer role",
    !mayExport(subscription.event_types) && "the viewer role",
    subscription.kind === "reviewed" && !maySome("connection.bind") && "the right to bind its connection",
  ];
  return needs.filter(Boolean).join(" and ") || undefined;
}

export function DisableButton({ subscription }: Props): ReactNode {
  const needed = neededToEnable(useSession(), subscription);
  const { name, kind } = subscription;
  return (
    <ConfirmButton
      label="Disable"
      title={`Disable ${name}?`}
      act={(weave) => weave.disableSubscription(name)}
      done="Disabled."
    >
      It will miss events that are emitted while it is disabled.{" "}
      {kind === "url" && "Its waiting deliveries become incidents, which can be sent once it is enabled. "}
      To hold deliveries back without missing any, pause it instead.{" "}
      {needed && (
        <strong>
          {worded("This token cannot enable it again: that also needs", "Enabling it again requires")}{" "}
          {needed}.
        </strong>
      )}
    </ConfirmButton>
  );
}

export function EnableButton({ subscription }: Props): ReactNode {
  if (neededToEnable(useSession(), subscription)) return null;
  return (
    <ActionButton
      label="Enable"
      className="primary"
      act={(weave) => weave.enableSubscription(subscription.name)}
      done="Enabled."
    />
  );
}

export function DisabledCallout({ subscription }: Props): ReactNode {
  const needed = neededToEnable(useSession(), subscription);
  return (
    <Callout tone="warn" title="It is disabled">
      It misses events that are emitted while it is disabled.{" "}
      {needed
        ? worded(
            `This token cannot enable it. Ask someone who also has ${needed}.`,
            `Enabling it requires ${needed}.`,
          )
        : "Enable it, then use Send all now for any incidents."}
    </Callout>
  );
}

export function DeleteButton({ subscription }: Props): ReactNode {
  const { may, maySome } = useSession();
  const [, navigate] = useLocation();
  const { id, name, kind } = subscription;
  if (!may("subscription.manage", subscription) || (kind === "reviewed" && !maySome("connection.manage")))
    return null;
  return (
    <ConfirmButton
      label="Delete"
      title={`Delete ${name}?`}
      // By id, so that it cannot reach a new subscription that has taken the name.
      act={(weave) => weave.deleteSubscription(id).then(() => navigate("/subscriptions"))}
      done="Deleted."
    >
      Its unfinished deliveries are closed and will never be sent. This cannot be undone. To stop it for a
      while, disable or pause it instead.
    </ConfirmButton>
  );
}
