-- A busy installation of release 0.1.0, of about bench.deliveries deliveries. Each customer has four
-- subscriptions by URL, and every event goes to all four. The first has had its URL changed, and one in
-- fifty of the second has been disabled.
insert into weave.tenants (name) values ('acme');

insert into weave.projects (tenant_id, name)
select t.id, 'customer-' || n
from weave.tenants t, generate_series(1, greatest(50, current_setting('bench.deliveries')::integer / 200)) n;

insert into weave.environments (tenant_id, project_id, name) select tenant_id, id, 'live' from weave.projects;

insert into weave.destinations (tenant_id, project_id, environment_id, name)
select tenant_id, project_id, id, 'hook-' || n from weave.environments, generate_series(1, 4) n;

create temporary table saves as
select d.*, revision, weave.time_ordered_id() as revision_id, weave.time_ordered_id() as connection_id
from weave.destinations d, generate_series(1, case when d.name = 'hook-1' then 2 else 1 end) as revision;

insert into weave.connections (
  tenant_id, id, project_id, environment_id, name, revision, kind, connector_version_id, base_url, auth,
  allowed_destinations, principal_id
)
select
  tenant_id, connection_id, project_id, environment_id, name, revision, 'url', id, 'https://receiver.test', 'none',
  '{https://receiver.test}', environment_id
from saves;

analyze weave.destinations, weave.connections, weave.environments, weave.principals;

insert into weave.subscriptions (
  tenant_id, id, project_id, environment_id, destination_id, name, revision, connection_id, principal_id,
  url, path, event_types, format, retry
)
select
  tenant_id, revision_id, project_id, environment_id, id, name, revision, connection_id, environment_id,
  'https://receiver.test/' || revision, '/' || revision, '{*}', 'standard',
  '{"initial_seconds": 5, "factor": 2, "ceiling_seconds": 3600, "give_up_seconds": 259200}'
from saves
order by revision;

update weave.source_bindings set revoked_at = now(), superseded = true
where subscription_id in (select revision_id from saves where name = 'hook-1' and revision = 1);

update weave.destinations set active = false
where id in (select id from (select id, row_number() over () as n from saves where name = 'hook-2') s where n % 50 = 0);

update weave.source_bindings set revoked_at = now()
where subscription_id in (select subscription_id from weave.destinations where not active);

-- Fifty events a customer, in rounds.
create temporary table rounds as
select weave.time_ordered_id() as event_id, *
from (
  select round, e.tenant_id, e.project_id, e.id as environment_id
  from generate_series(1, 50) as round, weave.environments e
  order by round
) ordered;

insert into weave.events (tenant_id, id, project_id, environment_id, emitted_at, type, data)
select tenant_id, event_id, project_id, environment_id, now(), 'order.paid', '{"order":1042}' from rounds;

-- The URL changed after round 40. Rounds 31 to 35 have moved to the new one, 36 to 38 have been replayed to
-- it while still queued, and 39 and 40 have yet to move.
create temporary table history as
select weave.time_ordered_id() as delivery_id, *
from (
  select r.tenant_id, r.environment_id, r.event_id, s.id as destination_id, s.revision_id, case
    when s.name = 'hook-1' and s.revision = 1 and round between 31 and 35 then 'moved'
    when s.name = 'hook-1' and round > 35 then 'queued'
    when round > 46 then 'queued'
    when round = 20 then 'incident'
    else 'delivered'
  end as state
  from rounds r
  join saves s using (environment_id)
  where s.name <> 'hook-1' or case s.revision when 1 then round <= 40 else round > 40 or round between 31 and 38 end
  order by r.event_id, s.revision
) ordered;

insert into weave.deliveries (tenant_id, environment_id, id, destination_id, subscription_id, event_id, event_type)
select tenant_id, environment_id, delivery_id, destination_id, revision_id, event_id, 'order.paid' from history;

insert into weave.queue (tenant_id, environment_id, destination_id, delivery_id, subscription_id, event_id)
select tenant_id, environment_id, destination_id, delivery_id, revision_id, event_id from history where state = 'queued';

insert into weave.attempts
  (tenant_id, environment_id, delivery_id, id, started_at, finished_at, generation, duration_ms, http_status, outcome)
select
  tenant_id, environment_id, delivery_id, delivery_id, now(), now(), 1, 20,
  case state when 'delivered' then 204 else 500 end,
  case state when 'delivered' then 'ACK' else 'RECEIVER_FAILURE' end
from history
where state <> 'queued'
order by environment_id, delivery_id;

insert into weave.incidents
  (tenant_id, environment_id, delivery_id, destination_id, subscription_id, parked_at, closed_at, attempts, code)
select
  tenant_id, environment_id, delivery_id, destination_id, revision_id, now(), case state when 'moved' then now() end, 1,
  case state when 'moved' then 'AUTHORITY_REVOKED' else 'RECEIVER_FAILURE' end
from history
where state in ('moved', 'incident');
