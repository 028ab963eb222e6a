-- Someone revoked the binding of these subscriptions by URL, so they match events and send none. With the
-- binding gone, a pause does the same.
update weave.flows f
set pauses = weave.with_pause(f.pauses, true), pause_reason = 'operator'
from weave.source_bindings b
join weave.revisions r on (r.tenant_id, r.id) = (b.tenant_id, b.revision_id)
join weave.subscriptions s on (s.tenant_id, s.environment_id, s.id) = (r.tenant_id, r.environment_id, r.subscription_id)
where (f.tenant_id, f.environment_id, f.subscription_id) = (s.tenant_id, s.environment_id, s.id)
  and b.revoked_at is not null and r.url is not null and s.revision_id = r.id and s.active
  and f.pause_reason is null;
