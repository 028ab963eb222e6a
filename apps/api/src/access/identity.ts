import type { OutputOf } from "@weave-outbox/core";
import { type Caller, scopeKeys } from "@weave-outbox/store";
import type { Handlers } from "../call.ts";
import { shownDefaults } from "../subscriptions/defaults.ts";

function identityOf({ principalId, principalName, grants }: Caller): OutputOf<"readIdentity"> {
  return {
    principal_id: principalId,
    name: principalName,
    grants: grants.map(({ role, projectId, environmentId, resources }) => ({
      role,
      project_id: projectId,
      environment_id: environmentId,
      resources,
    })),
  };
}

export const identityHandlers = {
  readIdentity: async ({ caller }) => identityOf(caller),

  readSession: async (call) => {
    const { caller, scope } = call;
    return {
      ...identityOf(caller),
      ...scopeKeys(scope),
      scope: caller.scopeName,
      portal_link: caller.portalLink ?? null,
      subscription_defaults: await call.transact((tx) => shownDefaults(tx, scope.tenantId)),
    };
  },
} satisfies Partial<Handlers>;
