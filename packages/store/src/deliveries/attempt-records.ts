import type { WireEvent } from "@weave-outbox/core/wire";
import type { Transaction } from "../database.ts";
import type { EnvironmentScope } from "../scoping.ts";
import { run } from "../statements.ts";
import type { Sealed } from "../subscriptions/stored-secrets.ts";
import type { Attempt } from "./list-attempts.ts";

/** An attempt, with all that it was made from except its revision. */
export interface AttemptRecord extends Omit<Attempt, "revision"> {
  response: Sealed | null;
  event: Omit<WireEvent, "emittedAt">;
  emitted_at_ms: number;
  traceparent: string | null;
}

/** The latest attempt, unless a generation is given. */
export async function findAttemptRecord(
  tx: Transaction,
  { tenantId, projectId, environmentId }: EnvironmentScope,
  delivery: { id: string; event_id: string; revision_id: string },
  generation: number | undefined,
): Promise<AttemptRecord | undefined> {
  const [record] = await run<AttemptRecord>(
    tx,
    `select
       a.id, a.generation, a.started_at, a.finished_at, a.duration_ms, a.outcome, a.http_status, a.reason,
       a.provider_version, coalesce(a.revision_id, $6) as revision_id,
       case when a.response_key_id is not null then
         json_build_object('keyId', a.response_key_id, 'ciphertext', a.response_ciphertext)
       end as response,
       json_build_object(
         'id', e.id, 'type', e.type, 'tenantId', e.tenant_id, 'projectId', $2::uuid,
         'environmentId', e.environment_id, 'resourceId', e.resource_id, 'data', e.data
       ) as event,
       -- Rounded as weave.claim rounds it, since it is part of the body.
       round(1000 * date_part('epoch', e.emitted_at)) as emitted_at_ms,
       e.traceparent
     from weave.attempts a
     join weave.events e on (e.tenant_id, e.id) = ($1, $5)
     where (a.tenant_id, a.environment_id, a.delivery_id) = ($1, $3, $4)
       and a.generation = coalesce($7, a.generation)
     order by a.generation desc
     limit 1`,
    [tenantId, projectId, environmentId, delivery.id, delivery.event_id, delivery.revision_id, generation],
  );
  return record;
}
