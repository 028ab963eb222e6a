import type { ReactNode } from "react";
import type { Filter } from "../deliveries/delivery-filters.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { BulkForm, type BulkStep } from "./bulk-form.tsx";

interface Props {
  /** As the list of deliveries takes it, so that an action reaches exactly what that list shows. */
  filter: Filter;
  className?: string;
}

const whose = ({ subscription }: Filter): string => (subscription ? ` of ${subscription}` : "");

/** Hastens the deliveries that are waiting, and retries the incidents. */
export function SendAllButton({ filter, className }: Props): ReactNode {
  const hasten: BulkStep = (weave, mode, options) => weave.hastenDeliveries({ ...filter, ...mode }, options);
  const retry: BulkStep = (weave, mode, options) => weave.retryDeliveries({ ...filter, ...mode }, options);
  const steps = { any: [hasten, retry], pending: [hasten], retry: [hasten], incident: [retry] }[
    filter.status ?? "any"
  ];
  if (!steps) return null;
  return (
    <DialogButton label="Send all now" title={`Send deliveries${whose(filter)} now`} className={className}>
      <BulkForm verb="Send" terms={filter} steps={steps}>
        <p>
          {steps.includes(hasten) && "Each delivery that is waiting for a retry is sent now. "}
          {steps.includes(retry) && "Each incident gets one more attempt. "}
          Fix the cause first.
        </p>
      </BulkForm>
    </DialogButton>
  );
}

export function CloseAllButton({ filter }: Props): ReactNode {
  if (filter.status === "delivered" || filter.closed === "true") return null;
  const include_waiting = !filter.status;
  const close: BulkStep = (weave, mode, options) =>
    weave.closeDeliveries({ ...filter, include_waiting, ...mode }, options);
  return (
    <DialogButton label="Close all" title={`Close deliveries${whose(filter)}`}>
      <BulkForm verb="Close" terms={filter} steps={[close]}>
        <p>
          {include_waiting &&
            "This closes every unfinished delivery in the list, whether it is waiting or an incident. "}
          They will not be sent. They stay on record, but no longer alert or hold up an ordering key.
        </p>
      </BulkForm>
    </DialogButton>
  );
}
