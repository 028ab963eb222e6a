-- When the receiver first acknowledged a delivery. Nothing that happens later undoes that.
create or replace function weave.delivered_at(p_tenant uuid, p_environment uuid, p_delivery uuid) returns timestamptz
language plpgsql stable as $$
begin
  return (
    select finished_at from weave.attempts
    where (tenant_id, environment_id, delivery_id) = (p_tenant, p_environment, p_delivery) and outcome = 'ACK'
    order by generation
    limit 1
  );
end $$;

-- Of rows that have left the queue unacknowledged, those that become incidents. A resend does not: its
-- delivery is delivered again, and whatever waited behind it may go.
create or replace function weave.without_resends(p_rows weave.queue[]) returns weave.queue[]
language plpgsql as $$
declare
  v_resends uuid[] := array(
    select delivery_id from unnest(p_rows)
    where granted_attempts is not null and weave.delivered_at(tenant_id, environment_id, delivery_id) is not null
  );
begin
  if cardinality(v_resends) = 0 then
    return p_rows;
  end if;
  perform weave.unblock_key(tenant_id, subscription_id, ordering_key)
  from (
    select distinct tenant_id, subscription_id, ordering_key from unnest(p_rows)
    where ordering_key is not null and delivery_id = any (v_resends)
  ) freed;
  return array(select q from unnest(p_rows) q where q.delivery_id <> all (v_resends));
end $$;
