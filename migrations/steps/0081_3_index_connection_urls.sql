create index concurrently connections_by_url on weave.connections (tenant_id, weave.url_key(base_url) collate "C");
