-- Someone revoked the binding of these subscriptions by URL, so they match events and send none. With the
-- binding gone, a pause does the same. Each lateral has a limit so that it stays a probe by key: as a plain
-- join, this scanned a tenant's bindings once for each of its subscriptions.
with revoked as materialized (
  select s.tenant_id, s.environment_id, s.id
  from weave.subscriptions s
  cross join lateral (select * from weave.revisions r where (r.tenant_id, r.id) = (s.tenant_id, s.revision_id) limit 1) r
  cross join lateral (
    select * from weave.source_bindings b
    where (b.tenant_id, b.environment_id, b.id) = (r.tenant_id, r.environment_id, r.binding_id)
    limit 1
  ) b
  where s.active and r.url is not null and b.revoked_at is not null
)
update weave.flows f
set pauses = weave.with_pause(f.pauses, true), pause_reason = 'operator'
from revoked s
where (f.tenant_id, f.environment_id, f.subscription_id) = (s.tenant_id, s.environment_id, s.id)
  and f.pause_reason is null;
