import {
  type Capability,
  can,
  covers,
  missingSubscriptionAuthority,
  roleCapabilities,
} from "@weave-outbox/core";
import {
  activeSubscriptionsOf,
  asTenant,
  authoritiesOf,
  heldGrants,
  type Principal,
  scopeOf,
  type TenantScope,
  type Transaction,
  tenantsGranting,
} from "@weave-outbox/store";
import { type Call, forbidden } from "../call.ts";

/** The parts of the call's tenant in which the caller has a capability on everything. */
export function scopesWith(call: Call, capability: Capability): TenantScope[] {
  const { grants, scope } = call.caller;
  const isPlatformMatter = capability === "grant.manage" || scope.tenantId === null;
  if (isPlatformMatter && can(grants, "grant.admin", scope)) return [call.scope];
  const scopes = grants
    .filter((grant) => grant.resources.length === 0 && covers(call.scope, grant))
    .filter((grant) => (roleCapabilities[grant.role] as readonly Capability[]).includes(capability))
    .map(({ projectId, environmentId }) => ({ ...call.scope, projectId, environmentId }));
  if (scopes.length === 0) throw forbidden([capability]);
  return scopes;
}

/** Nobody manages access outside their own scope, so nobody can widen it. */
export function requireManages(call: Call, scope: TenantScope): void {
  if (!scopesWith(call, "grant.manage").some((managed) => covers(managed, scope)))
    throw forbidden(["grant.manage"]);
}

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
  const subscriptions = await activeSubscriptionsOf(tx, tenantId, principalId);
  const authorities = await authoritiesOf(
    tx,
    tenantId,
    subscriptions.map(({ id }) => id),
  );
  return subscriptions.filter(({ id, event_types }) => {
    const facts = authorities.get(id);
    return (
      facts?.binding === "intact" &&
      missingSubscriptionAuthority(left, facts, event_types).length >
        missingSubscriptionAuthority(held, facts, event_types).length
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
