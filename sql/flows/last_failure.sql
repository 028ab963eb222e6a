-- A subscription's last failed attempt, as health and operational events show it. Its flow hears only of failures
-- that count toward the breaker, so the caller names deliveries whose own last attempts may be later.
create or replace function weave.last_failure(f weave.flows, p_deliveries uuid[]) returns json
language plpgsql stable as $$
begin
  return (
    select json_build_object(
      'at', to_char(at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
      'code', code, 'http_status', http_status, 'reason', reason
    )
    from (
      select
        f.failed_at as at, case when f.failed_status is null then 'DELIVERY_FAILED' else 'RECEIVER_FAILURE' end as code,
        f.failed_status as http_status, f.failed_reason as reason
      where num_nonnulls(f.failed_status, f.failed_reason) > 0
      union all
      select a.*
      from unnest(p_deliveries) as given (id)
      cross join lateral (
        select a.finished_at, a.outcome, a.http_status, a.reason from weave.attempts a
        where (a.tenant_id, a.environment_id, a.delivery_id) = (f.tenant_id, f.environment_id, given.id)
        order by a.generation desc
        limit 1
      ) a
      where a.outcome <> 'ACK'
    ) failures
    order by at desc
    limit 1
  );
end $$;
