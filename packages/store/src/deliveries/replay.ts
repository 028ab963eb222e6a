import type { DeliveryStatus } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import type { Page, PageRequest } from "../paging.ts";
import type { EnvironmentScope } from "../scoping.ts";
import { only, run } from "../statements.ts";
import { firstIdAt } from "./candidates.ts";

export interface ReplayTarget {
  scope: EnvironmentScope;
  subscriptionId: string;
}

/** Where one event stands with one subscription, over all its revisions. */
export interface ReplayStanding {
  event_id: string;
  event_type: string;
  /** Its latest delivery, if that one's attempts use the current revision. */
  current_id: string | null;
  current_status: DeliveryStatus | null;
  /** These two are of the deliveries that are pinned to earlier revisions. */
  waiting_ids: string[] | null;
  leased: boolean | null;
  delivered: boolean | null;
  changed: boolean | null;
}

const keysOf = ({ scope, subscriptionId }: ReplayTarget): string[] => [
  scope.tenantId,
  scope.environmentId,
  subscriptionId,
];

/** Until the transaction ends, nobody else edits the subscription, replays to it, or parks its deliveries. */
export async function holdSubscription(tx: Transaction, target: ReplayTarget): Promise<void> {
  await run(
    tx,
    "select from weave.flows where (tenant_id, environment_id, subscription_id) = ($1, $2, $3) for no key update",
    keysOf(target),
  );
}

/** The next stored events that its current types match, oldest first. A page may be empty and not the last. */
export async function findMatchingEventIds(
  tx: Transaction,
  target: ReplayTarget,
  { event_id, since, until }: { event_id?: string; since?: Date; until: Date },
  { limit, cursor }: PageRequest,
): Promise<Page<string>> {
  const after = cursor ?? firstIdAt(since ?? new Date(0));
  return only(
    await run<Page<string>>(
      tx,
      "select events as items, last as next_cursor from weave.matching_events($1, $2, $3, $4, $5, $6, $7)",
      [...keysOf(target), event_id, after, firstIdAt(until), limit],
    ),
  );
}

const subjects = {
  events:
    "select id as event_id, type as event_type, null::uuid as id from weave.events where (tenant_id, id) = ($1, wanted.id)",
  deliveries: "select event_id, event_type, id from weave.deliveries where (tenant_id, id) = ($1, wanted.id)",
};

/**
 * The standings of these events, or of these deliveries' events. Only an event's first delivery to the
 * subscription stands for it, so that each event comes once.
 */
export function replayStandings(
  tx: Transaction,
  { scope, subscriptionId }: ReplayTarget,
  { revisionId, asOf }: { revisionId: string; asOf: Date },
  kind: keyof typeof subjects,
  ids: string[],
): Promise<ReplayStanding[]> {
  return run<ReplayStanding>(
    tx,
    `with follow_current as materialized (
       select array(
         select id from weave.revisions
         where (environment_id, subscription_id) = ($6, $2) and weave.revision_to_use($1, id, $3) = $3
       ) as revision_ids
     )
     select
       subject.event_id, subject.event_type, sent.waiting_ids, sent.leased, sent.delivered, sent.changed,
       case when sent.is_current[1] then sent.ids[1] end as current_id,
       case when sent.is_current[1] then sent.statuses[1] end as current_status
     from unnest($5::uuid[]) as wanted (id)
     cross join lateral (${subjects[kind]} limit 1) subject
     cross join lateral (
       select
         array_agg(id) as ids, array_agg(status) as statuses, array_agg(is_current) as is_current,
         array_agg(id) filter (where not is_current and status in ('pending', 'retry')) as waiting_ids,
         bool_or(not is_current and status = 'leased') as leased,
         bool_or(delivered_at is not null) as delivered,
         bool_or(changed_at >= $4) as changed
       from (
         select id, status, delivered_at, changed_at, revision_id = any ((table follow_current)::uuid[]) as is_current
         from weave.delivery_states
         where (tenant_id, event_id) = ($1, subject.event_id) and (subscription_id = $2) is true
         order by id::text collate "C" desc
       ) latest_first
     ) sent
     where subject.id is null or subject.id = sent.ids[cardinality(sent.ids)]`,
    [scope.tenantId, subscriptionId, revisionId, asOf, ids, scope.environmentId],
  );
}

/** Gives these events deliveries on the current revision, in place of any on earlier ones. Returns how many. */
export async function addDeliveries(
  tx: Transaction,
  target: ReplayTarget,
  events: ReplayStanding[],
): Promise<number> {
  if (events.length === 0) return 0;
  const text = "select count(*)::integer as added from weave.add_deliveries($1, $2, $3, $4, $5)";
  const eventIds = events.map(({ event_id }) => event_id);
  const waitingIds = events.flatMap(({ waiting_ids }) => waiting_ids ?? []);
  return only(await run<{ added: number }>(tx, text, [...keysOf(target), eventIds, waitingIds])).added;
}
