import {
  type Capability,
  can,
  type Grant,
  grantsGiving,
  isOffered,
  missingPortalAuthority,
  missingReadAuthority,
} from "@weave-outbox/core/authority";
import type { OutputOf, WeaveClient } from "@weave-outbox/sdk";
import { createContext, use } from "react";

export type Subscription = OutputOf<"readSubscription">;

export interface Session extends OutputOf<"readSession"> {
  weave: WeaveClient;
  /** With no subscription, whether it is allowed on all of them. `otherIds` also name the resource. */
  may(capability: Capability, subscription?: Subscription, ...otherIds: string[]): boolean;
  maySome(capability: Capability): boolean;
  /** Whether it is allowed on everything in the tenant. */
  mayEverywhere(capability: Capability): boolean;
  /** Whether it may fix some deliveries of that environment. */
  mayFixIn(projectId: string, environmentId: string): boolean;
  /** How far it sees subscriptions: in this environment alone, in some others, or throughout the tenant. */
  reach: "environment" | "some" | "tenant";
  mayExport(eventTypes: string[]): boolean;
  mayMakeLinks: boolean;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return use(SessionContext) as Session;
}

function reachOf(grants: Grant[], environmentId: string): Session["reach"] {
  const seeing = grants.filter((grant) =>
    (["delivery.read", "subscription.manage"] as const).some(
      (capability) => grantsGiving([grant], capability, grant).length > 0,
    ),
  );
  if (seeing.some(({ projectId }) => projectId === null)) return "tenant";
  return seeing.some((grant) => grant.environmentId !== environmentId) ? "some" : "environment";
}

/** Decides what to offer with the rules that the API enforces. */
export function openSession(weave: WeaveClient, answer: OutputOf<"readSession">): Session {
  const scope = {
    tenantId: answer.tenant_id,
    projectId: answer.project_id,
    environmentId: answer.environment_id,
  };
  const grants = answer.grants
    .filter(({ role }) => role !== "platform_admin")
    .map(
      ({ role, resources, project_id, environment_id }): Grant => ({
        ...scope,
        projectId: project_id,
        environmentId: environment_id,
        role,
        resources,
      }),
    );
  const offered = answer.portal_link?.event_types;
  const maySome = (capability: Capability): boolean => grantsGiving(grants, capability, scope).length > 0;
  const tenant = { ...scope, projectId: null, environmentId: null };
  return {
    ...answer,
    weave,
    maySome,
    mayEverywhere: (capability) => can(grants, capability, tenant),
    mayFixIn: (projectId, environmentId) =>
      grantsGiving(grants, "delivery.retry", { ...scope, projectId, environmentId }).length > 0,
    reach: reachOf(grants, scope.environmentId),
    may(capability, subscription, ...otherIds) {
      // Whatever a link can see is its own, including what it made after these grants were read.
      if (offered) return capability === "event.read" || maySome(capability);
      const names = subscription
        ? [
            subscription.name,
            subscription.id,
            subscription.destination_id,
            subscription.connection_revision_id ?? subscription.id,
          ]
        : [];
      return can(grants, capability, scope, [...names, ...otherIds]);
    },
    mayExport: (eventTypes) =>
      offered
        ? eventTypes.every((type) => isOffered(offered, type))
        : missingReadAuthority(grants, scope, eventTypes).length === 0,
    mayMakeLinks: missingPortalAuthority(grants, scope, []).length === 0,
  };
}
