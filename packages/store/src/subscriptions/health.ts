import type { OutputOf } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import { run } from "../statements.ts";

export type Health = OutputOf<"readSubscriptionHealth">;

export interface SubscriptionPlace {
  environment_id: string;
  subscription_id: string;
}

/** The health of these subscriptions, in their order. It reads their backlogs, and no history. */
export function healthOf(
  tx: Transaction,
  tenantId: string,
  subscriptions: SubscriptionPlace[],
): Promise<Health[]> {
  return run<Health>(
    tx,
    `with backlog as materialized (
       select b.*
       from (select distinct unnest($2::uuid[])) as environment (id)
       cross join lateral (
         select subscription_id, count(*)::integer as total, min(delivery_id::text collate "C")::uuid as oldest,
                max(delivery_id::text collate "C") filter (where attempts > 0)::uuid as newest_tried
         from weave.queue
         where (tenant_id, environment_id) = ($1, environment.id) and subscription_id = any ($3)
         group by subscription_id
       ) b
     )
     select
       s.name,
       case
         when not s.active then 'disabled'
         when f.pause_reason is not null or upper_inf(control.pauses) then 'paused'
         when f.failing_since is not null then 'failing'
         when parked.keys > 0 then 'blocked'
         when parked.total > 0 or recent.acknowledged = 0 then 'degraded'
         else 'healthy'
       end as state,
       s.id as destination_id, s.revision_id as subscription_id, s.project_id, s.environment_id,
       (select p.name from weave.projects p where (p.tenant_id, p.id) = ($1, s.project_id)) as project_name,
       (select e.name from weave.environments e where e.id = s.environment_id) as environment_name,
       coalesce(f.pause_reason, case when upper_inf(control.pauses) then 'dispatch' end) as pause_reason,
       f.failing_since, f.probe_at as next_probe_at,
       (
         select coalesce(t.last_attempt_at, t.minute) from weave.attempt_tallies t
         where (t.tenant_id, t.environment_id, t.subscription_id) = ($1, s.environment_id, s.id)
         order by t.minute desc
         limit 1
       ) as last_attempt_at,
       weave.last_failure(f, array[b.newest_tried, parked.newest]) as last_failure,
       coalesce(b.total, 0) as backlog,
       round(extract(epoch from now() - weave.id_time(b.oldest)), 3)::float8 as oldest_age_seconds,
       parked.total as open_incidents,
       parked.keys as blocked_keys,
       coalesce(recent.attempts, 0)::integer as recent_attempts,
       round(recent.acknowledged::numeric / recent.attempts, 4)::float8 as success_rate,
       round(recent.duration_ms / recent.attempts, 1)::float8 as mean_latency_ms
     from unnest($2::uuid[], $3::uuid[]) with ordinality as wanted (environment_id, id, n)
     cross join lateral (
       select * from weave.subscriptions s
       where (s.tenant_id, s.environment_id, s.id) = ($1, wanted.environment_id, wanted.id)
       limit 1
     ) s
     cross join lateral (
       select * from weave.flows f
       where (f.tenant_id, f.environment_id, f.subscription_id) = ($1, s.environment_id, s.id)
       limit 1
     ) f
     cross join weave.dispatch_control control
     left join backlog b on b.subscription_id = s.id
     cross join lateral (
       select count(*)::integer as total, max(i.delivery_id::text collate "C")::uuid as newest,
              count(distinct i.ordering_key) filter (where weave.keeps_order(s, i.revision_id))::integer as keys
       from weave.incidents i
       where (i.tenant_id, i.subscription_id) = ($1, s.id) and i.closed_at is null
     ) parked
     cross join lateral (
       select sum(t.acknowledged) as acknowledged, sum(t.acknowledged + t.failed) as attempts,
              sum(t.total_duration_ms) as duration_ms
       from weave.attempt_tallies t
       where (t.tenant_id, t.environment_id, t.subscription_id) = ($1, s.environment_id, s.id)
         and t.minute > now() - interval '15 minutes'
     ) recent
     order by wanted.n`,
    [
      tenantId,
      subscriptions.map(({ environment_id }) => environment_id),
      subscriptions.map(({ subscription_id }) => subscription_id),
    ],
  );
}
