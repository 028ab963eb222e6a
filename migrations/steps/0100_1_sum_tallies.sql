-- Only dispatchers write tallies, and they wait for the steps. Statistics go back a week, and health 15 minutes.
insert into weave.tenant_tallies (tenant_id, minute, acknowledged, failed, total_duration_ms)
select tenant_id, minute, sum(acknowledged), sum(failed), sum(total_duration_ms)
from weave.attempt_tallies
where minute > now() - interval '8 days'
group by tenant_id, minute
on conflict (tenant_id, minute) do update
set (acknowledged, failed, total_duration_ms) = (excluded.acknowledged, excluded.failed, excluded.total_duration_ms);

update weave.attempt_tallies set only_failed = true where acknowledged = 0 and minute > now() - interval '15 minutes';
