create or replace function weave.master_keys_in_use() returns setof text
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  select distinct key_id from weave.stored_secrets where coalesce(retires_at > now(), true)
$$;

-- The secret handles that active subscriptions sign with, for weave doctor.
create or replace function weave.handles_in_use()
returns table (tenant_id uuid, project_id uuid, environment_id uuid, scope_name text, handle text)
language sql stable security definer
set search_path = pg_catalog, pg_temp set row_security = on set standard_conforming_strings = on
as $$
  select distinct t.id, p.id, e.id, concat_ws('/', t.name, p.name, e.name), c.secret_ref ->> s.signing_slot
  from weave.subscriptions d
  join weave.revisions s on (s.tenant_id, s.id) = (d.tenant_id, d.revision_id)
  join weave.connections c on (c.tenant_id, c.id) = (s.tenant_id, s.connection_id)
  join weave.environments e on (e.tenant_id, e.project_id, e.id) = (d.tenant_id, d.project_id, d.environment_id)
  join weave.projects p on (p.tenant_id, p.id) = (d.tenant_id, d.project_id)
  join weave.tenants t on t.id = d.tenant_id
  where d.active
$$;
