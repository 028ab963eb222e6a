import { type ReactNode, useState } from "react";
import { type Subscription, useSession } from "../session/session.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Checkbox, Choice, Field } from "../ui/form.tsx";
import { useTimeRange } from "../ui/time-range.tsx";
import { BulkForm } from "./bulk-form.tsx";

interface Props {
  subscription: Subscription;
  /** Where the range starts until it is changed. The default is an hour ago. */
  since?: string;
  /** The one event to replay, in place of a range. */
  eventId?: string;
}

export function ReplayButton(props: Props): ReactNode {
  return (
    <DialogButton label="Replay" title={`Replay events to ${props.subscription.name}`}>
      <ReplayForm {...props} />
    </DialogButton>
  );
}

function ReplayForm({ subscription, since, eventId }: Props): ReactNode {
  const { may, mayExport, portal_link } = useSession();
  const [start] = useState(() => {
    const ms = since ? Date.parse(since) : Date.now() - 3_600_000;
    return { since: new Date(ms - (ms % 60_000)).toJSON() };
  });
  const times = useTimeRange(start);
  const [extent, setExtent] = useState<"range" | "event">(eventId ? "event" : "range");
  const [typedId, setTypedId] = useState(eventId ?? "");
  const [include_delivered, setIncludeDelivered] = useState(false);
  const [include_unmatched, setIncludeUnmatched] = useState(false);
  const event_id = typedId.trim();
  const terms = {
    ...(extent === "range" ? times.range : { event_id }),
    include_delivered,
    include_unmatched,
  };
  const mayBackfill =
    !portal_link && may("subscription.manage", subscription) && mayExport(subscription.event_types);
  return (
    <BulkForm
      verb="Replay"
      terms={terms}
      fault={extent === "range" ? times.fault : event_id ? undefined : "Give the event's id."}
      steps={[
        (weave, mode, options) => weave.replaySubscription(subscription.name, { ...terms, ...mode }, options),
      ]}
    >
      <p>
        {eventId ? "Sends this event, unless it has arrived," : "Sends the events that have not arrived,"}{" "}
        with the subscription's current settings.
      </p>
      {!eventId && (
        <>
          <div>
            <Choice
              label="What to replay"
              options={{ range: "A range of time", event: "One event" }}
              value={extent}
              onChange={setExtent}
            />
          </div>
          {extent === "range" ? (
            times.fields
          ) : (
            <Field label="Event id" value={typedId} onChange={({ target }) => setTypedId(target.value)} />
          )}
        </>
      )}
      <Checkbox
        label="Also resend events that have arrived"
        checked={include_delivered}
        onChange={({ target }) => setIncludeDelivered(target.checked)}
      />
      {!eventId && mayBackfill && (
        <Checkbox
          label="Also send events of its types that it missed, such as those from before it was created"
          checked={include_unmatched}
          onChange={({ target }) => setIncludeUnmatched(target.checked)}
        />
      )}
    </BulkForm>
  );
}
