create index concurrently revisions_by_url on weave.revisions (tenant_id, weave.url_key(url) collate "C") where url is not null;
