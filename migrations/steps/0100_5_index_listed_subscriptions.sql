create index concurrently subscriptions_listed on weave.subscriptions (tenant_id, id) where num_nonnulls(deleted_at) = 0;
