-- Why no subscription gets an application event. It is stored with the event, since subscriptions change.
-- This returns a set so that it is inlined.
create or replace function weave.why_unmatched(p_tenant uuid, p_environment uuid, p_type text) returns setof text
language sql stable as $$
  select case
    when count(*) = 0 then 'no_subscriptions'
    else case bool_or(s.active) filter (where weave.matches(s.event_types, s.wildcard_patterns, p_type, false))
      when true then 'filtered'
      when false then 'subscription_disabled'
      else 'type_not_subscribed'
    end
  end
  from weave.subscriptions s
  where (s.tenant_id, s.environment_id) = (p_tenant, p_environment) and s.deleted_at is null
$$;
