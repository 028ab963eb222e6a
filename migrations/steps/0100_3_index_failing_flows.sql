create index concurrently flows_failing on weave.flows (tenant_id, subscription_id) where num_nonnulls(failing_since) = 1;
