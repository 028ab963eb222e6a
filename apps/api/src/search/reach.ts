import { type Capability, covers, grantsGiving } from "@weave-outbox/core";
import type { Reach } from "@weave-outbox/store";
import type { Call } from "../call.ts";

/** The parts of the call's scope in which the caller has any of these. */
export function reachOf({ caller, scope }: Call, ...capabilities: Capability[]): Reach {
  const parts = caller.grants
    .filter((grant) => capabilities.some((capability) => grantsGiving([grant], capability, grant).length > 0))
    .flatMap((grant): Reach["parts"] => {
      if (covers(grant, scope)) return [{ ...scope, resources: grant.resources }];
      return covers(scope, grant) ? [grant] : [];
    });
  return { tenantId: scope.tenantId, parts };
}

/** Whose names the caller may learn. A tenant-wide grant on one subscription's name tells of no customer. */
export function customersIn({ tenantId, parts }: Reach): Reach {
  return {
    tenantId,
    parts: parts.filter(({ projectId, resources }) => projectId !== null || resources.length === 0),
  };
}
