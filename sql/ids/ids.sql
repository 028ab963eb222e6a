-- A UUIDv7 whose 12 spare bits hold the fraction of the millisecond, so ids sort in the order made.
create or replace function weave.time_ordered_id(p_at timestamptz default clock_timestamp()) returns uuid
language plpgsql volatile as $$
declare
  v_ticks bigint := floor(date_part('epoch', p_at) * 4096000);
begin
  return encode(
    int8send(((v_ticks >> 12) << 16) | 28672 | (v_ticks & 4095))
      || substr(uuid_send(gen_random_uuid()), 9),
    'hex'
  );
end $$;

create or replace function weave.id_time(p_id uuid) returns timestamptz
language sql immutable
return to_timestamp(('x' || encode(substr(uuid_send(p_id), 1, 6), 'hex'))::bit(48)::bigint / 1000.0::float8);

create or replace function weave.as_id(p_reference text) returns uuid
language sql immutable
return case when p_reference ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' then p_reference::uuid end;

-- An id that sorts by time, as an application event's does. A built-in event's own id is a hash.
create or replace function weave.place_in_time(p_at timestamptz, p_id uuid) returns uuid
language sql immutable
return encode(
  substr(int8send(floor(extract(epoch from p_at - timestamptz 'epoch') * 1000)::bigint), 3) || substr(uuid_send(p_id), 7),
  'hex'
)::uuid;
