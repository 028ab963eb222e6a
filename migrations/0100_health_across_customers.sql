-- What happened at failed_at: the receiver's status, or why there was none.
alter table weave.flows
  add column failed_status smallint,
  add column failed_reason text;

-- Whether acknowledged is 0. An index on the count itself would gain an entry with every addition to a tally.
alter table weave.attempt_tallies add column only_failed boolean not null default false;

-- The sums of a tenant's attempt_tallies, so that its statistics read nothing for each customer.
create table weave.tenant_tallies (
  tenant_id uuid not null,
  minute timestamptz not null,
  acknowledged bigint not null,
  failed bigint not null,
  total_duration_ms bigint not null,
  primary key (tenant_id, minute)
) with (fillfactor = 80);
