create unique index concurrently subscriptions_named on weave.subscriptions (tenant_id, environment_id, name)
  where deleted_at is null;
