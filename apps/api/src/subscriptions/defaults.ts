import type { OutputOf } from "@weave-outbox/core";
import { editTenantDefaults, readTenantDefaults, type Transaction } from "@weave-outbox/store";
import type { Answer, Handlers } from "../call.ts";

export async function shownDefaults(
  tx: Transaction,
  tenantId: string,
): Promise<Answer<OutputOf<"readSubscriptionDefaults">>> {
  const { settings, updated_at } = await readTenantDefaults(tx, tenantId);
  return { ...settings, updated_at };
}

export const defaultsHandlers = {
  readSubscriptionDefaults: (call) => call.transact((tx) => shownDefaults(tx, call.scope.tenantId)),

  updateSubscriptionDefaults: (call) =>
    call.transact(async (tx) => {
      const { input, scope } = call;
      if (Object.keys(input).length > 0) {
        await editTenantDefaults(tx, scope.tenantId, input);
        await call.audit(tx, "subscription_defaults.update", null, input);
      }
      return shownDefaults(tx, scope.tenantId);
    }),
} satisfies Partial<Handlers>;
