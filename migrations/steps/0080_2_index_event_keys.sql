-- Only application events have keys. Saying so keeps a lookup in one environment, which does not, on events_idempotent.
create index concurrently events_by_key on weave.events (tenant_id, idempotency_key, id)
where idempotency_key is not null and resource_id is null;
