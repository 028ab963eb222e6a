-- Read backwards, it gives the live environment of a name before any deleted one.
create index concurrently environments_by_name on weave.environments (tenant_id, project_id, name, deleted_at);
