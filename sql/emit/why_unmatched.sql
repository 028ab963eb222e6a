-- Why no subscription gets an application event. It is stored with the event, since subscriptions change.
-- This returns a set so that it is inlined.
create or replace function weave.why_unmatched(p_tenant uuid, p_environment uuid, p_type text) returns setof text
language sql stable as $$
  select case bool_or(weave.matches(s.event_types, s.wildcard_patterns, p_type, false))
    when true then 'subscription_disabled'
    when false then 'type_not_subscribed'
    else 'no_subscriptions'
  end
  from weave.subscriptions s
  where (s.tenant_id, s.environment_id) = (p_tenant, p_environment) and s.deleted_at is null
$$;
