create index concurrently flows_in_trouble on weave.flows (tenant_id, environment_id, subscription_id)
  where failing_since is not null or pause_reason = 'gone';
