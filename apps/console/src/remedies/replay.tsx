import { type ReactNode, useState } from "react";
import type { Subscription } from "../session/session.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Checkbox } from "../ui/form.tsx";
import { useTimeRange } from "../ui/time-range.tsx";
import { BulkForm } from "./bulk-form.tsx";

interface Props {
  subscription: Subscription;
  /** Where the range starts until it is changed. The default is an hour ago. */
  since?: string;
}

export function ReplayButton(props: Props): ReactNode {
  return (
    <DialogButton label="Replay" title={`Replay events to ${props.subscription.name}`}>
      <ReplayForm {...props} />
    </DialogButton>
  );
}

function ReplayForm({ subscription, since }: Props): ReactNode {
  const { name } = subscription;
  const [start] = useState(() => {
    const ms = since ? Date.parse(since) : Date.now() - 3_600_000;
    return { since: new Date(ms - (ms % 60_000)).toJSON() };
  });
  const { fields, range, fault } = useTimeRange(start);
  const [include_delivered, setIncludeDelivered] = useState(false);
  const terms = { ...range, include_delivered };
  return (
    <BulkForm
      verb="Replay"
      terms={terms}
      fault={fault}
      steps={[(weave, mode, options) => weave.replaySubscription(name, { ...terms, ...mode }, options)]}
    >
      <p>Sends the events in this range that it has not received, with its current settings.</p>
      {fields}
      <Checkbox
        label="Also resend what it has received"
        checked={include_delivered}
        onChange={({ target }) => setIncludeDelivered(target.checked)}
      />
    </BulkForm>
  );
}
