import type { OutputOf } from "@weave-outbox/core";
import { type Caller, scopeKeys } from "@weave-outbox/store";
import type { Handlers } from "../call.ts";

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

  readSession: async ({ caller, scope }) => ({
    ...identityOf(caller),
    ...scopeKeys(scope),
    scope: caller.scopeName,
    portal_link: caller.portalLink ?? null,
  }),
} satisfies Partial<Handlers>;
