alter table weave.queue
  -- When a person last put it back in the queue.
  add column granted_at timestamptz,
  -- Set when it is closed during an attempt, which is its last.
  add column closed_at timestamptz,
  add constraint only_a_lease_outlasts_closing check (closed_at is null or leased_at is not null) not valid;
