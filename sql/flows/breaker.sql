-- Locks each signalled flow, in key order, and moves its breaker. Five failures in a row make a
-- subscription failing; one acknowledgment ends that.
create or replace function weave.apply_signals(p_signals json) returns void
language plpgsql as $$
declare
  v_signal record;
  v_old weave.flows;
  v_new weave.flows;
begin
  for v_signal in
    select *
    from json_to_recordset(p_signals) as s (
      "tenantId" uuid, "environmentId" uuid, "subscriptionId" uuid,
      acknowledged boolean, failures integer, "mayBreak" boolean, "goneRevisionId" uuid
    )
    order by 1, 2, 3
  loop
    select * into v_old from weave.flows
    where (tenant_id, environment_id, subscription_id)
        = (v_signal."tenantId", v_signal."environmentId", v_signal."subscriptionId")
    for no key update;
    v_new := v_old;

    if v_signal.acknowledged then
      v_new.failures := 0;
      v_new.failing_since := null;
      v_new.probe_at := null;
    end if;
    v_new.failures := least(v_new.failures + v_signal.failures, 1000000);
    if v_signal.failures > 0 and v_new.failures >= 5 then
      v_new.failing_since := coalesce(v_new.failing_since, now());
      if v_signal."mayBreak" then
        v_new.probe_at := coalesce(v_new.probe_at, now() + interval '1 second');
      end if;
    end if;

    -- A late 410 from a URL that has since been replaced says nothing about the new one.
    if v_old.pause_reason is null and v_signal."goneRevisionId" is not null then
      if v_signal."goneRevisionId" = (
        select revision_id from weave.subscriptions
        where (tenant_id, environment_id, id) = (v_old.tenant_id, v_old.environment_id, v_old.subscription_id)
      ) then
        v_new.pauses := weave.with_pause(v_old.pauses, true);
        v_new.pause_reason := 'gone';
      end if;
    end if;

    if v_new is distinct from v_old then
      update weave.flows
      set (failures, failing_since, probe_at, pauses, pause_reason)
        = (v_new.failures, v_new.failing_since, v_new.probe_at, v_new.pauses, v_new.pause_reason)
      where (tenant_id, environment_id, subscription_id) = (v_old.tenant_id, v_old.environment_id, v_old.subscription_id);
    end if;
  end loop;
end $$;

-- Locks these deliveries' flows. A person asked for their attempts, so an open breaker is closed. A lone
-- delivery becomes its next probe instead, since an older backlog would go first and open it again.
create or replace function weave.pass_breakers(p_tenant uuid, p_deliveries uuid[]) returns void
language plpgsql as $$
declare
  v_flow weave.flows;
begin
  for v_flow in select * from weave.lock_flows_of(p_tenant, p_deliveries) loop
    update weave.flows
    set probe_at = case when cardinality(p_deliveries) = 1 then now() end,
        -- A probe takes the delivery after this id, and only random digits end a real one.
        last_probe_id = overlay(p_deliveries[1]::text placing '000000000000' from 25)::uuid
    where (tenant_id, environment_id, subscription_id) = (p_tenant, v_flow.environment_id, v_flow.subscription_id)
      and probe_at is not null;
  end loop;
end $$;
