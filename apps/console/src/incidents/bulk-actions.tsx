import type { IncidentCode } from "@weave-outbox/core";
import { type ReactNode, useState } from "react";
import { DialogButton } from "../ui/dialog.tsx";
import { Checkbox, Field } from "../ui/form.tsx";
import { fromLocalInput, toLocalInput } from "../ui/format.ts";
import { BulkForm } from "./bulk-form.tsx";

interface IncidentFilter {
  subscription: string;
  code: IncidentCode;
}

export function RetryAllButton(filter: IncidentFilter): ReactNode {
  return (
    <DialogButton label="Retry all" title={`Retry incidents of ${filter.subscription}`} className="primary">
      <BulkForm
        verb="Retry"
        terms={filter}
        run={(weave, dry_run, options) => weave.retryDeliveries({ ...filter, dry_run }, options)}
      >
        <p>Each gets one more attempt, at the address that it failed on. Mend the cause first.</p>
      </BulkForm>
    </DialogButton>
  );
}

export function HastenAllButton({ subscription }: { subscription: string }): ReactNode {
  return (
    <DialogButton label="Try all now" title={`Try waiting deliveries of ${subscription} now`}>
      <BulkForm
        verb="Try"
        terms={{ subscription }}
        run={(weave, dry_run, options) => weave.hastenDeliveries({ subscription, dry_run }, options)}
      >
        <p>
          Each delivery that is waiting to be retried makes its next attempt now, and pending ones follow.
          Mend the cause first.
        </p>
      </BulkForm>
    </DialogButton>
  );
}

export function CloseAllButton(filter: IncidentFilter): ReactNode {
  return (
    <DialogButton label="Close all" title={`Close incidents of ${filter.subscription}`}>
      <BulkForm
        verb="Close"
        terms={filter}
        run={(weave, dry_run, options) => weave.closeDeliveries({ ...filter, dry_run }, options)}
      >
        <p>They will not be sent. They stay on record, but no longer alert or hold up an ordering key.</p>
      </BulkForm>
    </DialogButton>
  );
}

interface ReplayProps {
  name: string;
  /** Where the range starts until it is changed. The default is an hour ago. */
  since?: string;
  /** In place of a range: only what was queued in this millisecond. */
  moment?: string;
}

export function ReplayButton({ className, ...replay }: ReplayProps & { className?: string }): ReactNode {
  return (
    <DialogButton label="Replay" title={`Replay events to ${replay.name}`} className={className}>
      <ReplayForm {...replay} />
    </DialogButton>
  );
}

function ReplayForm({ name, since, moment }: ReplayProps): ReactNode {
  const [from, setFrom] = useState(() => toLocalInput(since ?? new Date(Date.now() - 3_600_000).toJSON()));
  const [until, setUntil] = useState("");
  const [include_delivered, setIncludeDelivered] = useState(false);
  const terms = moment
    ? { since: moment, until: new Date(Date.parse(moment) + 1).toJSON() }
    : { since: fromLocalInput(from), until: fromLocalInput(until), include_delivered };
  return (
    <BulkForm
      verb="Replay"
      terms={terms}
      run={(weave, dry_run, options) => weave.replaySubscription(name, { ...terms, dry_run }, options)}
    >
      {moment ? (
        <p>Sends this event, and any queued in the same instant, to the subscription as it is now.</p>
      ) : (
        <>
          <p>
            Sends the events that it matched in this range to the subscription as it is now, including those
            that an earlier revision delivered.
          </p>
          <div className="pair">
            <Field
              label="From"
              type="datetime-local"
              step={1}
              value={from}
              onChange={({ target }) => setFrom(target.value)}
            />
            <Field
              label="Until"
              type="datetime-local"
              step={1}
              value={until}
              onChange={({ target }) => setUntil(target.value)}
            />
          </div>
          <Checkbox
            label="Also resend what the current revision has delivered"
            checked={include_delivered}
            onChange={({ target }) => setIncludeDelivered(target.checked)}
          />
        </>
      )}
    </BulkForm>
  );
}
