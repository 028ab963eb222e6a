-- Whether a subscription with these types gets an event. Wildcards match application events only.
-- This is inlined, so an emit pays for no call.
create or replace function weave.matches(p_event_types text[], p_wildcard_patterns text[], p_type text, p_built_in boolean)
returns boolean
language sql immutable
return case
  when p_built_in or p_type like 'weave.%' then p_type = any (p_event_types)
  else p_type = any (p_event_types) or p_type like any (p_wildcard_patterns)
end;

create or replace function weave.wildcard_patterns(p_event_types text[]) returns text[]
language plpgsql immutable as $$
begin
  return array(select replace(replace(t, '_', '\_'), '*', '%') from unnest(p_event_types) t where t like '%*');
end $$;
