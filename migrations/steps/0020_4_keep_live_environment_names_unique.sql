-- Like projects_live_name.
create unique index concurrently environments_live_name on weave.environments (tenant_id, project_id, name)
  where num_nonnulls(deleted_at) = 0;
