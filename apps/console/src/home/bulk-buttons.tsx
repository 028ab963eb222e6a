import type { OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { BulkForm, type BulkStep } from "../remedies/bulk-form.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";

export type Customer = OutputOf<"listProjects">["items"][number];

const operations = {
  hasten: ["hastenDeliveries", "hastenTenantDeliveries"],
  retry: ["retryDeliveries", "retryTenantDeliveries"],
  close: ["closeDeliveries", "closeTenantDeliveries"],
} as const;

function stepsOf(remedy: keyof typeof operations, customers: Customer[] | undefined): BulkStep[] {
  const [inEnvironment, inTenant] = operations[remedy];
  if (!customers) return [(weave, mode, options) => weave[inTenant](mode, options)];
  return customers.flatMap(({ id: project, environments }) =>
    environments.map(
      ({ id: environment }): BulkStep =>
        (weave, mode, options) =>
          weave.with({ project, environment })[inEnvironment](mode, options),
    ),
  );
}

/** Acts on every environment of these customers or, with none given, on the whole tenant. */
export function BulkButtons({ customers }: { customers?: Customer[] }): ReactNode {
  const whose = customers ? counted(customers.length, "customer") : "all customers";
  const which = customers ? "selected" : "all";
  const names = customers && <p>{customers.map(({ name }) => name).join(", ")}</p>;
  return (
    <>
      <DialogButton label={`Send ${which} now`} title={`Send the deliveries of ${whose} now`}>
        <BulkForm
          verb="Send"
          terms={customers}
          steps={[...stepsOf("hasten", customers), ...stepsOf("retry", customers)]}
        >
          {names}
          <p>
            Each delivery that is waiting for a retry is sent now. Each open incident gets one more attempt.
            Fix the cause first.
          </p>
        </BulkForm>
      </DialogButton>
      <DialogButton label={`Close ${which} incidents`} title={`Close the incidents of ${whose}`}>
        <BulkForm verb="Close" terms={customers} steps={stepsOf("close", customers)}>
          {names}
          <p>They will not be sent. Deliveries that are still waiting are left alone.</p>
        </BulkForm>
      </DialogButton>
    </>
  );
}
