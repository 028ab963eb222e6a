create index concurrently flows_paused on weave.flows (tenant_id, subscription_id) where num_nonnulls(pause_reason) = 1;
