import { type Capability, found } from "@weave-outbox/core";
import { type DeliveryFilter, revisionIds, type TenantScope, type Transaction } from "@weave-outbox/store";
import type { Call } from "../call.ts";

/** A request's filter, narrowed to the subscriptions on which the caller has the capability. */
export async function narrowedFilter(
  call: Call<TenantScope, DeliveryFilter & { subscription?: string; subscription_id?: string }>,
  tx: Transaction,
  capability: Capability,
): Promise<DeliveryFilter> {
  const resources = call.resourcesWith(capability);
  const { subscription: name, subscription_id: id } = call.input;
  const ids =
    (resources ?? name ?? id) ? await revisionIds(tx, call.scope, { resources, name, id }) : undefined;
  // Otherwise a mistyped name would look like a subscription with nothing to fix.
  if (name && !id && !resources) found(ids?.[0], "subscription", name);
  return { ...call.input, revisionIds: ids };
}
