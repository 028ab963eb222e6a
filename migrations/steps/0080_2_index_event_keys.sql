create index concurrently events_by_key on weave.events (tenant_id, idempotency_key, id) where idempotency_key is not null;
