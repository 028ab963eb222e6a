create schema witness;

-- The application's own table: one row in each transaction that emits.
create table witness.orders (batch integer primary key);

-- Every lease ever taken. Weave forgets a lease once it is settled, and the checker needs its expiry.
create table witness.leases (token uuid, delivery_id uuid, leased_at timestamptz, expires_at timestamptz);

create function witness.record_leases() returns trigger
language plpgsql as $$
begin
  insert into witness.leases
  select lease_token, delivery_id, leased_at, due from changed where lease_token is not null;
  return null;
end $$;

create trigger witness after update on weave.queue
  referencing new table as changed
  for each statement execute function witness.record_leases();
