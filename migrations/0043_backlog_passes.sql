-- A pass over a subscription's backlog that dispatchers owe it: when its next batch is due, and where that starts.
alter table weave.flows
  add column tidy_at timestamptz,
  add column tidy_after uuid;
