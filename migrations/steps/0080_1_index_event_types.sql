-- The environment comes last, so that one index serves both lists. A small environment reads events_listed instead.
create index concurrently events_by_type on weave.events (tenant_id, type, id, environment_id) where resource_id is null;
