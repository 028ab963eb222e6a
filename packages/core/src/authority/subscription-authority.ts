import { type Capability, can, type Grant, type Scope } from "./roles.ts";

export interface SubscriptionSubject {
  scope: Scope;
  name: string;
  subscriptionId: string;
}

export interface ConnectionNames {
  connectionId: string;
  connectionName: string;
}

/** A row of the view weave.revision_authority. */
export interface AuthorityFacts extends SubscriptionSubject {
  scope: { tenantId: string; projectId: string; environmentId: string };
  /** A reviewed revision's binding can be `revoked`. One by URL can be `disabled`, or `edited` into a later one. */
  permission: "intact" | "revoked" | "disabled" | "edited";
  /** Null by URL, where the subscription belongs to its environment and needs no grants. */
  owner: (ConnectionNames & { grants: Grant[] }) | null;
}

export type Verdict = "authorized" | Exclude<AuthorityFacts["permission"], "intact">;

/** What these grants lack for reading events of these types, and so for sending them elsewhere. */
export function missingReadAuthority(grants: Grant[], scope: Scope, eventTypes: string[]): Capability[] {
  const missing = new Set<Capability>();
  for (const type of eventTypes) {
    const capability = readCapability(type);
    // A publication belongs to the project, so an environment's grant cannot export it.
    const needed = type === "definition.published" ? { ...scope, environmentId: null } : scope;
    if (capability && !can(grants, capability, needed)) missing.add(capability);
  }
  return [...missing];
}

/** What these grants lack for owning a subscription on a reviewed connection. */
export function missingSubscriptionAuthority(
  grants: Grant[],
  { scope, name, subscriptionId }: SubscriptionSubject,
  { connectionId, connectionName }: ConnectionNames,
  eventTypes: string[],
): Capability[] {
  const needs: [Capability, string[]][] = [
    ["subscription.manage", [name, subscriptionId, connectionId]],
    ["connection.manage", [connectionId, connectionName]],
    ["connection.bind", [connectionId, connectionName]],
  ];
  return [
    ...needs
      .filter(([capability, names]) => !can(grants, capability, scope, names))
      .map(([capability]) => capability),
    ...missingReadAuthority(grants, scope, eventTypes),
  ];
}

/**
 * Who will own a subscription that this principal saves: itself if its own grants are enough, or else the first
 * of its groups whose grants are. Sending cannot rest on a person's groups, which only a session keeps current.
 */
export function ownerAmong(
  principalId: string,
  grants: Grant[],
  suffice: (held: Grant[]) => boolean,
): string | undefined {
  const holderOf = ({ groupId }: Grant): string => groupId ?? principalId;
  return [principalId, ...grants.map(holderOf)].find((holder) =>
    suffice(grants.filter((grant) => holderOf(grant) === holder)),
  );
}

/** Whether a subscription revision may send an event of this type now. */
export function sendingVerdict(facts: AuthorityFacts, eventType: string): Verdict {
  if (facts.permission !== "intact") return facts.permission;
  const { owner } = facts;
  const lacking = owner && missingSubscriptionAuthority(owner.grants, facts, owner, [eventType]).length > 0;
  return lacking ? "revoked" : "authorized";
}

function readCapability(eventType: string): Capability | null {
  switch (eventType) {
    case "run.transition":
      return "run.read";
    case "definition.published":
    case "activation.activated":
    case "activation.retired":
      return "catalog.read";
    case "weave.test":
      return null;
    default:
      return eventType.startsWith("weave.") ? "delivery.read" : "event.read";
  }
}
