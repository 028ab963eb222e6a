import { type Capability, found, type OutputOf, Problem } from "@weave-outbox/core";
import {
  applyRemedy,
  authorityOf,
  type Delivery,
  type EnvironmentScope,
  findDeliveries,
  findRevision,
  listAttempts,
  mapPage,
  resourceNamesOf,
  type Transaction,
} from "@weave-outbox/store";
import type { Call, CallTo, Handlers } from "../call.ts";
import { narrowedFilter } from "./filter.ts";
import { reasonNotToSend } from "./refusals.ts";

/** To the API, `subscription_id` is a revision's id. */
export function shown<Row extends { revision_id: string }>(row: Row): Row & { subscription_id: string } {
  return { ...row, subscription_id: row.revision_id };
}

export async function deliveryInPath(call: Call, tx: Transaction, capability: Capability): Promise<Delivery> {
  const { items } = await findDeliveries(tx, call.scope, { ids: [call.idOf("delivery")] }, { limit: 1 });
  const delivery = found(items[0], "delivery");
  const revision = found(await findRevision(tx, call.scope, delivery.revision_id), "delivery");
  call.requireOn("delivery", [delivery.id, ...resourceNamesOf(revision)], [capability]);
  return delivery;
}

async function requireOwnersAuthority(tx: Transaction, tenantId: string, delivery: Delivery): Promise<void> {
  const reason = reasonNotToSend(
    await authorityOf(tx, tenantId, delivery.revision_to_use),
    delivery.event_type,
  );
  if (reason === "subscription_disabled") {
    throw new Problem("WV-DELIVERY-STATE", "Its subscription is disabled. Enable that first.");
  }
  if (reason === "binding_revoked") {
    throw new Problem(
      "WV-CONNECTION",
      "Its binding was revoked, which a retry cannot undo. Replay the event to the subscription's current revision.",
    );
  }
  if (reason === "authority_revoked") {
    const message =
      "The subscription's owner no longer has the roles needed to send this. Restore the grants, or transfer the subscription to yourself and replay the event.";
    throw new Problem("WV-FORBIDDEN", message);
  }
}

const remedies = {
  retry: { from: ["incident"], refusal: "Only an incident can be retried" },
  resend: { from: ["delivered"], refusal: "Only a delivered delivery can be resent" },
  hasten: {
    from: ["pending", "retry"],
    refusal: "Only a delivery that is waiting for its next attempt can be hastened",
  },
  close: {
    from: ["pending", "leased", "retry", "incident"],
    refusal: "Only an unfinished delivery or an incident can be closed",
  },
} as const;

function describeState({ status, blocked_by }: Delivery): string {
  if (blocked_by) return `this one is behind delivery ${blocked_by}, which has the same ordering key`;
  if (status === "incident") return "this one is an incident. Retry it to give it one more attempt";
  if (status !== "retry") return `this one is ${status}`;
  return "this one is waiting for its next attempt. Hasten it to make that attempt now";
}

function requireSuitable(delivery: Delivery, remedy: keyof typeof remedies): void {
  const { from, refusal } = remedies[remedy];
  if (delivery.replaced_by && remedy !== "close") {
    throw new Problem(
      "WV-DELIVERY-STATE",
      `Delivery ${delivery.replaced_by} has taken this one's place. Send that one instead.`,
    );
  }
  if (!from.some((status) => status === delivery.status) || (delivery.blocked_by && remedy !== "close")) {
    throw new Problem("WV-DELIVERY-STATE", `${refusal}; ${describeState(delivery)}.`);
  }
}

async function fix(call: Call<EnvironmentScope>, remedy: keyof typeof remedies): Promise<Delivery> {
  const { refusal } = remedies[remedy];
  const { tenantId } = call.scope;
  const fixed = await call.transact(async (tx) => {
    const delivery = await deliveryInPath(call, tx, "delivery.retry");
    requireSuitable(delivery, remedy);
    if (remedy !== "close") await requireOwnersAuthority(tx, tenantId, delivery);
    const changed = (await applyRemedy(tx, tenantId, remedy, [delivery.id])) > 0;
    const now = await deliveryInPath(call, tx, "delivery.retry");
    // More attempts than a moment ago mean that a racing caller's attempt has come and gone.
    const lostRace =
      remedy === "close" ? !changed && !now.closed_at : !changed || now.attempts !== delivery.attempts;
    if (lostRace)
      throw new Problem("WV-DELIVERY-STATE", `${refusal}; this one has just changed. Read it again.`);
    if (changed)
      await call.audit(tx, `delivery.${remedy}`, delivery.id, {
        code: delivery.code,
        attempts: delivery.attempts,
      });
    return now;
  });
  call.services.wake();
  return shown(fixed);
}

function list(call: CallTo<"listTenantDeliveries">): Promise<OutputOf<"listDeliveries">> {
  return call.transact(async (tx) =>
    mapPage(
      await findDeliveries(tx, call.scope, await narrowedFilter(call, tx, "delivery.read"), call.input),
      shown,
    ),
  );
}

export const deliveryHandlers = {
  listDeliveries: list,
  listTenantDeliveries: list,
  readDelivery: async (call) => shown(await call.transact((tx) => deliveryInPath(call, tx, "delivery.read"))),
  deliveryAttempts: (call) =>
    call.transact(async (tx) =>
      mapPage(
        await listAttempts(tx, call.scope, await deliveryInPath(call, tx, "delivery.read"), call.input),
        shown,
      ),
    ),
  retryDelivery: (call) => fix(call, "retry"),
  resendDelivery: (call) => fix(call, "resend"),
  hastenDelivery: (call) => fix(call, "hasten"),
  closeDelivery: (call) => fix(call, "close"),
} satisfies Partial<Handlers>;
