import type { OutputOf } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import type { EnvironmentScope } from "../scoping.ts";
import { run } from "../statements.ts";

type IncidentGroup = OutputOf<"listIncidentGroups">["groups"][number];

const countedPerSubscription = 10_000;

/** Open incidents by subscription and code, the latest first. */
export function incidentGroups(
  tx: Transaction,
  scope: EnvironmentScope,
  revisionIds: string[] | undefined,
): Promise<IncidentGroup[]> {
  return run<IncidentGroup>(
    tx,
    `select d.name as subscription, grouped.*, latest.http_status, latest.reason
     from weave.subscriptions d
     cross join lateral (
       select
         code,
         count(*)::integer,
         sum(count(*)) over () = $4 as truncated,
         weave.id_time(min(delivery_id::text collate "C")::uuid) as oldest_created_at,
         max(parked_at) as last_parked_at,
         max(delivery_id::text collate "C")::uuid as latest_delivery_id
       from (
         select code, parked_at, delivery_id
         from weave.incidents
         where (tenant_id, subscription_id) = ($1, d.id) and closed_at is null
           and ($3::uuid[] is null or revision_id = any ($3))
         order by delivery_id desc
         limit $4
       ) newest
       group by code
     ) grouped
     left join lateral (
       select http_status, reason
       from weave.attempts
       where (tenant_id, environment_id, delivery_id) = ($1, $2, grouped.latest_delivery_id)
       order by generation desc
       limit 1
     ) latest on true
     where (d.tenant_id, d.environment_id) = ($1, $2)
     order by grouped.last_parked_at desc`,
    [scope.tenantId, scope.environmentId, revisionIds, countedPerSubscription],
  );
}
