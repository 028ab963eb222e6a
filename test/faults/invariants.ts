/** Joins that several invariants share. */
export const preparation = `
  create unlogged table witness.stored as
  select id, split_part(split_part(data, ',', 1), ':', 2)::integer as batch from weave.events;

  create unlogged table witness.outcomes as
  select
    d.id, d.event_id, s.name as subscription, jsonb_array_length(s.retry -> 'delays_seconds') + 1 as attempt_limit,
    i.delivery_id is not null as parked, coalesce(a.attempts, 0) as attempts, a.last_generation,
    coalesce(a.acks, 0) as acks, coalesce(a.sendings, 0) as sendings, coalesce(a.unanswered, 0) as unanswered,
    a.first_ack, coalesce(r.resends, 0) as resends
  from weave.deliveries d
  join weave.revisions s on s.id = d.revision_id
  left join weave.incidents i on i.delivery_id = d.id
  left join (
    select
      delivery_id, count(*) as attempts, max(generation) as last_generation,
      count(*) filter (where outcome = 'ACK') as acks, min(generation) filter (where outcome = 'ACK') as first_ack,
      count(*) filter (where outcome = 'ACK_UNKNOWN' or reason in ('timeout', 'reset')) as unanswered,
      count(*) filter (where outcome <> 'AUTHORITY_REVOKED' and reason is distinct from 'credential') as sendings
    from weave.attempts
    group by 1
  ) a on a.delivery_id = d.id
  left join (select delivery_id, count(*) as resends from witness.resends group by 1) r on r.delivery_id = d.id;

  create unlogged table witness.received as
  select
    event_id, subscription, count(*) as requests, count(*) filter (where status = 200) as accepted,
    min(digest) = max(digest) as same_bytes, min(batch) as batch, min(n) as n,
    min(arrival) as first_arrival, min(arrival) filter (where status = 200) as first_accepted
  from witness.requests
  group by 1, 2;

  analyze witness.stored, witness.outcomes, witness.received, witness.emits, witness.requests, witness.batches,
    witness.leases, weave.attempts`;

/** Each query finds the rows that break its invariant. */
export const invariants = {
  "every acknowledged emit was delivered or parked": `
    select e.*
    from witness.emits e
    left join witness.outcomes o using (event_id, subscription)
    left join witness.received r using (event_id, subscription)
    where (o.parked or (o.acks > 0 and r.accepted > 0)) is not true`,

  "every stored event was delivered or parked": `
    select s.* from witness.stored s
    where not exists (select from witness.outcomes o where o.event_id = s.id and (o.parked or o.acks > 0))`,

  "a response was kept exactly when it failed and its revision asked": `
    select a.id, a.outcome, r.keep_responses
    from weave.attempts a
    join weave.deliveries d on (d.tenant_id, d.id) = (a.tenant_id, a.delivery_id)
    join weave.revisions r on (r.tenant_id, r.id) = (a.tenant_id, coalesce(a.revision_id, d.revision_id))
    where (a.response_ciphertext is not null) <> (r.keep_responses and a.outcome = 'RECEIVER_FAILURE')`,

  "a batch is stored whole and once, or not at all": `
    select b.*, s.events
    from witness.batches b
    left join (select batch, count(*) as events from witness.stored group by 1) s using (batch)
    where s.events <> b.size or (b.outcome = 'acknowledged' and s.events is null)`,

  "events commit with the application's own rows": `
    select b.* from witness.batches b
    left join witness.orders o on o.batch = b.batch
    left join (select distinct batch from witness.stored) s on s.batch = b.batch
    where b.by_sql and (o.batch is null) <> (s.batch is null)`,

  "nothing rolled back was sent": `
    select r.* from witness.received r
    left join witness.batches b using (batch)
    where b.outcome is null or b.outcome = 'rolled back'`,

  "no emit that raced its rollback was stored or sent": `
    select b.* from witness.batches b
    where b.outcome = 'raced'
      and b.batch in (select batch from witness.stored union all select batch from witness.received)`,

  "one event always has the same bytes": `
    select r.* from witness.received r
    left join witness.emits e using (event_id)
    where not r.same_bytes or (r.batch, r.n, r.subscription) <> (e.batch, e.n, e.subscription)`,

  "every request was signed": "select * from witness.requests where not signed",

  "every request has an attempt": `
    select r.event_id, r.subscription, null as attempt_id from witness.received r
    left join witness.outcomes o using (event_id, subscription)
    where r.requests > coalesce(o.sendings, 0)
    union all
    select r.event_id, r.subscription, r.attempt_id from witness.requests r
    where r.attempt_id is not null and not exists (select from weave.attempts a where a.id = r.attempt_id)`,

  "every ACK was given by the receiver, and ended the delivery": `
    select o.* from witness.outcomes o
    left join witness.received r using (event_id, subscription)
    where o.acks > coalesce(r.accepted, 0) or (o.acks > 0 and o.parked)`,

  "nothing acknowledged was sent again unasked, unless the acknowledgment was lost": `
    select o.*, r.accepted from witness.outcomes o
    left join witness.received r using (event_id, subscription)
    where o.last_generation > o.first_ack + o.resends or r.accepted > 1 + o.unanswered + o.resends`,

  "no event starved behind rejected ones": "select * from witness.starved",

  "replay delivered all that edits and disabling had held back": `
    select e.id from weave.events e
    left join witness.outcomes o on o.event_id = e.id
    where e.type = 'for.edited' and (o.acks > 0) is not true`,

  "attempts never exceed the limit": `
    select o.* from witness.outcomes o
    left join (select delivery_id as id, count(*) as granted from witness.retries group by 1) g using (id)
    left join (select subscription, count(*) as replays from witness.replays group by 1) r using (subscription)
    where o.attempts > o.attempt_limit + coalesce(g.granted, 0) + coalesce(r.replays, 0) + o.resends
      or o.attempts <> o.last_generation`,

  "no stale result landed": `
    select a.id, a.outcome, a.finished_at, l.expires_at
    from weave.attempts a
    left join witness.leases l on l.token = a.id
    where (a.started_at = l.leased_at and (a.finished_at >= l.expires_at) = (a.outcome = 'ACK_UNKNOWN' and a.reason is null))
      is not true`,

  "nothing was authorized after a revocation": `
    select r.* from witness.requests r
    join witness.leases l on l.token = r.attempt_id
    join weave.deliveries d on d.id = l.delivery_id
    join witness.revocations v on v.subscription_id = d.revision_id
    where l.leased_at > v.barrier`,

  "order held": `
    select * from (
      select
        e.*, r.first_arrival,
        lag(coalesce(r.first_accepted, 2147483647)) over (partition by e.ordering_key order by e.batch, e.n) as turn
      from witness.emits e
      left join witness.received r using (event_id, subscription)
      where e.ordering_key is not null
    ) keyed
    where first_arrival < turn`,

  "the queue drained unaided": "select * from weave.queue",
};

export const figures = `
  select
    (select count(*) from witness.emits) as "events acknowledged",
    (select count(*) from witness.stored) as "events stored",
    (select sum(size) from witness.batches where outcome = 'rolled back') as "events rolled back",
    (select sum(size) from witness.batches where outcome = 'raced') as "events that raced their rollback",
    (select count(*) from witness.emits where ordering_key is not null) as "events with an ordering key",
    (select count(*) from witness.outcomes where acks > 0) as delivered,
    (select count(*) from witness.outcomes where parked) as parked,
    (select count(*) from witness.requests) as requests,
    (select count(response_ciphertext) from weave.attempts) as "responses kept",
    (select sum(accepted - 1) from witness.received where accepted > 0) as duplicates,
    (select count(*) from weave.attempts where outcome = 'ACK_UNKNOWN' and reason is null) as "expired leases",
    (select count(*) from witness.requests where status = 404) as "requests to a mistyped URL",
    (select count(*) from witness.outcomes where subscription = 'picky' and parked) as "rejected and closed",
    (select coalesce(sum((details ->> 'processed')::integer), 0) from weave.audit_records
     where action = 'subscription.replay') as replayed,
    (select count(*) from witness.resends) as resends,
    (select count(*) from witness.retries) as "manual retries"`;

export const incidents = `
  select regexp_replace(s.name, '-\\d+', '') || ' ' || i.code as kind, count(*)::integer
  from weave.incidents i
  join weave.revisions s on s.id = i.revision_id
  group by 1
  order by 1`;
