import { missingSubscriptionAuthority } from "@weave-outbox/core";
import {
  activeRevisionsOf,
  asTenant,
  authoritiesOf,
  heldGrants,
  type Principal,
  scopeOf,
  type Transaction,
  tenantsGranting,
} from "@weave-outbox/store";

/** How many of a principal's active subscriptions would lose their authority without one grant, or without all. */
export async function countDependents(
  tx: Transaction,
  tenantId: string,
  principalId: string,
  grantId?: string,
): Promise<number> {
  const held = (await heldGrants(tx, tenantId, principalId)).map((grant) => ({
    ...grant,
    ...scopeOf(grant),
  }));
  const left = held.filter(({ id }) => grantId !== undefined && id !== grantId);
  const owned = await activeRevisionsOf(tx, tenantId, principalId);
  const authorities = await authoritiesOf(
    tx,
    tenantId,
    owned.map(({ id }) => id),
  );
  return owned.filter(({ id, event_types }) => {
    const facts = authorities.get(id);
    return (
      facts?.permission === "intact" &&
      facts.owner &&
      missingSubscriptionAuthority(left, facts, facts.owner, event_types).length >
        missingSubscriptionAuthority(held, facts, facts.owner, event_types).length
    );
  }).length;
}

/** The same without any grant, in every tenant where the principal holds one. */
export async function countAllDependents(
  tx: Transaction,
  { id, deactivated_at }: Principal,
): Promise<number> {
  let total = 0;
  for (const tenantId of deactivated_at ? [] : await tenantsGranting(tx, id)) {
    total += await asTenant(tx, tenantId, () => countDependents(tx, tenantId, id));
  }
  return total;
}
