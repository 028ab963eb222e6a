import type { DeliveryStatus } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import { only, run } from "../statements.ts";

const functions = {
  retry: "retry_incidents",
  hasten: "hasten_deliveries",
  close: "close_incidents",
  resend: "resend_deliveries",
  redirect: "redirect_deliveries",
} as const;

export type Remedy = keyof typeof functions;

/** Applies a remedy to those deliveries that are in the right state for it, and answers how many were. */
export async function applyRemedy(
  tx: Transaction,
  tenantId: string,
  remedy: Remedy,
  deliveryIds: string[],
): Promise<number> {
  if (deliveryIds.length === 0) return 0;
  const text = `select count(*)::integer as changed from weave.${functions[remedy]}($1, $2)`;
  return only(await run<{ changed: number }>(tx, text, [tenantId, deliveryIds])).changed;
}

/** Where one matched event stands with its subscription's current revision. */
export interface ReplayStanding {
  /** The event's first delivery to this subscription. */
  id: string;
  event_type: string;
  current_id: string | null;
  current_status: DeliveryStatus | null;
  /** Its deliveries on other revisions. */
  earlier_ids: string[];
}

/** Leaves out deliveries that are themselves replays, so that each event comes once. */
export function replayStandings(
  tx: Transaction,
  tenantId: string,
  currentRevisionId: string,
  deliveryIds: string[],
): Promise<ReplayStanding[]> {
  return run<ReplayStanding>(
    tx,
    `select d.id, d.event_type, siblings.current_id, coalesce(siblings.earlier_ids, '{}') as earlier_ids,
            (select status from weave.delivery_states where (tenant_id, id) = ($1, siblings.current_id)) as current_status
     from unnest($3::uuid[]) as wanted (id)
     cross join lateral (select * from weave.deliveries where (tenant_id, id) = ($1, wanted.id) limit 1) d
     cross join lateral (
       select bool_and(s.id >= d.id) as is_first,
              (array_agg(s.id order by s.id desc) filter (where weave.revision_to_use($1, s.revision_id, $2) = $2))[1] as current_id,
              array_agg(s.id) filter (where weave.revision_to_use($1, s.revision_id, $2) <> $2) as earlier_ids
       from weave.deliveries s
       where (s.tenant_id, s.event_id, s.subscription_id) = ($1, d.event_id, d.subscription_id)
     ) siblings
     where siblings.is_first`,
    [tenantId, currentRevisionId, deliveryIds],
  );
}
