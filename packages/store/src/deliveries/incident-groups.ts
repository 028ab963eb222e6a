import type { OutputOf } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import type { EnvironmentScope } from "../scoping.ts";
import { run } from "../statements.ts";

type IncidentGroup = OutputOf<"listIncidentGroups">["groups"][number];

/** Open incidents by subscription and what happened, the latest first. */
export function incidentGroups(
  tx: Transaction,
  scope: EnvironmentScope,
  revisionIds: string[] | undefined,
): Promise<IncidentGroup[]> {
  return run<IncidentGroup>(
    tx,
    `select s.name as subscription, grouped.*
     from weave.subscriptions s
     cross join lateral (
       select
         i.code, last.http_status, last.reason,
         count(*)::integer,
         weave.id_time(min(i.delivery_id::text collate "C")::uuid) as oldest_created_at,
         max(i.parked_at) as last_parked_at,
         max(i.delivery_id::text collate "C")::uuid as latest_delivery_id
       from weave.incidents i
       -- Under the other codes, the last attempt is not why it was parked.
       left join lateral (
         select a.http_status, a.reason
         from weave.attempts a
         where i.code in ('RECEIVER_FAILURE', 'DELIVERY_FAILED')
           and (a.tenant_id, a.environment_id, a.delivery_id, a.generation) = ($1, $2, i.delivery_id, i.attempts)
         limit 1
       ) last on true
       where (i.tenant_id, i.subscription_id) = ($1, s.id) and i.closed_at is null
         and ($3::uuid[] is null or i.revision_id = any ($3))
       group by i.code, last.http_status, last.reason
     ) grouped
     where (s.tenant_id, s.environment_id) = ($1, $2)
     order by grouped.last_parked_at desc`,
    [scope.tenantId, scope.environmentId, revisionIds],
  );
}
