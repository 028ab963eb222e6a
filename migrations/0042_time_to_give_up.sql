-- The time that does not count toward giving up.

-- Nothing says when dispatchers ran before this, so none of that time counts.
alter table weave.dispatch_control
  add column attended_at timestamptz not null default 'epoch',
  add column outages tstzmultirange not null default '{}';

-- A delivery that is blocked behind its ordering key now has no timer: its `due` is infinity.
alter table weave.queue
  -- When it stopped waiting behind its ordering key.
  add column unblocked_at timestamptz,
  -- Time under leases that nobody settled.
  add column lost_seconds float8;

-- When ordering was last switched off, which unblocks every delivery.
alter table weave.flows add column unordered_at timestamptz;
