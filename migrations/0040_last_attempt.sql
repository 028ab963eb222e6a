-- When a tally was last added to. Null in those of release 0.1.0, which know only their minute.
alter table weave.attempt_tallies add column last_attempt_at timestamptz;
