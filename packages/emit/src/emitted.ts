import { EmitError, explain } from "./emit-error.ts";
import { type Channel, channelOf, type Transaction } from "./transactions.ts";

export interface EmittedEvent<Data = unknown> {
  id: string;
  /** `tenant/project/environment` by names, however the emit named it. */
  scope: string;
  type: string;
  data: Data;
  idempotencyKey: string | null;
  orderingKey: string | null;
  /** Sorted, and each once. */
  tags: string[];
}

const thisTransaction = "pg_catalog.pg_current_xact_id()::text as xid";

// One text value, since libraries rename columns and parse JSON and arrays each in their own way.
const itsEvents = `(
  select coalesce(json_agg(e order by e.id), '[]')::text
  from (
    select id, scope, type, data, idempotency_key as "idempotencyKey", ordering_key as "orderingKey", tags
    from weave.emitted()
  ) e
) as events`;

/** The events that `tx` has emitted so far and not rolled back, oldest first. */
export async function emitted<Data = unknown>(tx: Transaction): Promise<EmittedEvent<Data>[]> {
  const channel = openChannel(tx);
  const first = await select(channel, thisTransaction, ["xid"]);
  const second = await select(channel, `${thisTransaction}, ${itsEvents}`, ["xid", "events"]);
  // Outside a transaction the list is always empty, and a test that expects no event could never fail.
  if (first.xid !== second.xid) throw noTransaction();
  return JSON.parse(second.events);
}

function openChannel(tx: Transaction): Channel {
  try {
    return channelOf(tx);
  } catch {
    throw noTransaction();
  }
}

async function select<Column extends string>(
  channel: Channel,
  list: string,
  columns: Column[],
): Promise<Record<Column, string>> {
  try {
    const rows = await channel.query({ strings: [`select ${list}`], values: [], columns });
    return (rows as [Record<Column, string>])[0];
  } catch (error) {
    throw explain(error);
  }
}

function noTransaction(): EmitError {
  return new EmitError(
    "WV-NO-TRANSACTION",
    "emitted needs the open transaction that you gave to emit. Call it before the commit or rollback, or use committedDuring.",
  );
}
