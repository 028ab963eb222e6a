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
