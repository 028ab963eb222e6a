create index concurrently subscriptions_disabled on weave.subscriptions (tenant_id, id)
  where not active and num_nulls(deleted_at) = 1;
