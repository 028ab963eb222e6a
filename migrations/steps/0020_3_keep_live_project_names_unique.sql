-- Partial, so that deleting changes no key and waits for no emitter. The predicate is spelled this way so
-- that no plan chooses the index to scan a tenant's live projects.
create unique index concurrently projects_live_name on weave.projects (tenant_id, name)
  where num_nonnulls(deleted_at) = 0;
