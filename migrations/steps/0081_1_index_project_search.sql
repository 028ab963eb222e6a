create index concurrently projects_searched on weave.projects (tenant_id, weave.name_key(name) collate "C") where deleted_at is null;
