-- Readies the first delivery of an ordering key. If it is still not the key's head, claiming blocks it again.
create or replace function weave.unblock_key(p_tenant uuid, p_subscription uuid, p_key text) returns void
language plpgsql as $$
begin
  update weave.queue
  set blocked = false, due = null
  where blocked and ctid = (
    select ctid from weave.queue
    where (tenant_id, subscription_id, ordering_key) = (p_tenant, p_subscription, p_key)
    order by sequence
    limit 1
  );
end $$;
