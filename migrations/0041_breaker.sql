-- What the breaker needs to tell a receiver that is down from one that rejects some events.
alter table weave.flows
  -- Failures in a row that suggest that the receiver is down.
  add column down_streak integer not null default 0,
  add column failed_at timestamptz,
  -- Set while attempts get no response at all.
  add column silent_since timestamptz,
  -- The last acknowledgment that ended a run of failures.
  add column recovered_at timestamptz,
  -- While the breaker is open: when an untried delivery may next go as a probe, and how new it must be.
  add column early_probe_at timestamptz,
  add column early_probe_after uuid,
  -- The type of the last untried delivery that went ahead of its turn.
  add column last_type text;

-- A kept connection that dies before any response is recorded as ACK_UNKNOWN, and does not lengthen the back-off.
alter table weave.queue add column dropped_attempts integer;
