create index concurrently tallies_only_failed on weave.attempt_tallies (tenant_id, minute)
  include (environment_id, subscription_id)
  where only_failed;
