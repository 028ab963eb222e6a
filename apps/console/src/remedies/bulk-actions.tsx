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

/** Hastens the deliveries that wait for a retry, and retries the open incidents. */
export function SendAllButton({ filter, className }: Props): ReactNode {
  const { status, closed, ...terms } = filter;
  const hasten: BulkStep = (weave, mode, options) => weave.hastenDeliveries({ ...terms, ...mode }, options);
  const retry: BulkStep = (weave, mode, options) => weave.retryDeliveries({ ...terms, ...mode }, options);
  const steps = { any: [hasten, retry], retry: [hasten], incident: [retry] }[status ?? "any"];
  if (!steps || closed === "true") return null;
  return (
    <DialogButton label="Send all now" title={`Send deliveries${whose(filter)} now`} className={className}>
      <BulkForm verb="Send" terms={filter} steps={steps}>
        <p>
          {steps.includes(hasten) &&
            "Each delivery that is waiting to be retried makes its next attempt now. "}
          {steps.includes(retry) && "Each open incident gets one more attempt. "}
          Fix the cause first.
        </p>
      </BulkForm>
    </DialogButton>
  );
}

export function CloseAllButton({ filter }: Props): ReactNode {
  const { status, closed, ...terms } = filter;
  const close: BulkStep = (weave, mode, options) => weave.closeDeliveries({ ...terms, ...mode }, options);
  if (status !== "incident" || closed === "true") return null;
  return (
    <DialogButton label="Close all" title={`Close incidents${whose(filter)}`}>
      <BulkForm verb="Close" terms={filter} steps={[close]}>
        <p>They will not be sent. They stay on record, but no longer alert or hold up an ordering key.</p>
      </BulkForm>
    </DialogButton>
  );
}
