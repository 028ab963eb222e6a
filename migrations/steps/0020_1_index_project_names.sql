-- Read backwards, it gives the live project of a name before any deleted one.
create index concurrently projects_by_name on weave.projects (tenant_id, name, deleted_at);
