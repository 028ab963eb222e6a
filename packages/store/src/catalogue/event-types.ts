import type { Transaction } from "../database.ts";
import { lockRecord, run } from "../statements.ts";

export interface EventTypeDefinition {
  name: string;
  description: string | null;
  /** JSON text, like the example. */
  schema: string | null;
  example: string | null;
  deprecated: boolean;
}

export interface EventTypeSummary extends Omit<EventTypeDefinition, "schema" | "example"> {
  has_example: boolean;
  updated_at: Date;
}

export type StoredEventType = EventTypeSummary & EventTypeDefinition;

const summary = "name, description, deprecated, example is not null as has_example, updated_at";

const given = `unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::boolean[])
  as given (name, description, schema, example, deprecated)`;

function columnsOf(types: EventTypeDefinition[]): unknown[][] {
  const columns = ["name", "description", "schema", "example", "deprecated"] as const;
  return columns.map((column) => types.map((type) => type[column]));
}

/** Makes changes to a tenant's catalogue take turns. */
export function lockCatalogue(tx: Transaction, tenantId: string): Promise<void> {
  return lockRecord(tx, tenantId, "event types");
}

/** In the order of their bytes. */
export async function eventTypeNames(tx: Transaction, tenantId: string): Promise<string[]> {
  const rows = await run<{ name: string }>(
    tx,
    "select name from weave.event_types where tenant_id = $1 and deleted_at is null order by name",
    [tenantId],
  );
  return rows.map(({ name }) => name);
}

/** Those of these names that were in the catalogue once, and are not now. */
export async function deletedEventTypes(
  tx: Transaction,
  tenantId: string,
  names: string[],
): Promise<string[]> {
  const rows = await run<{ name: string }>(
    tx,
    "select name from weave.event_types where tenant_id = $1 and name = any ($2) and deleted_at is not null",
    [tenantId, names],
  );
  return rows.map(({ name }) => name);
}

export function summarizeEventTypes(
  tx: Transaction,
  tenantId: string,
  names: string[],
): Promise<EventTypeSummary[]> {
  return run(
    tx,
    `select ${summary} from weave.event_types
     where tenant_id = $1 and name = any ($2) and deleted_at is null
     order by name`,
    [tenantId, names],
  );
}

export async function findEventType(
  tx: Transaction,
  tenantId: string,
  name: string,
): Promise<StoredEventType | undefined> {
  const [type] = await run<StoredEventType>(
    tx,
    `select ${summary}, schema, example from weave.event_types
     where (tenant_id, name) = ($1, $2) and deleted_at is null`,
    [tenantId, name],
  );
  return type;
}

/** The names of those that are already stored exactly so. */
export async function unchangedEventTypes(
  tx: Transaction,
  tenantId: string,
  types: EventTypeDefinition[],
): Promise<string[]> {
  const rows = await run<{ name: string }>(
    tx,
    `select given.name
     from ${given}
     join weave.event_types t on (t.tenant_id, t.name) = ($1, given.name) and t.deleted_at is null
     where (t.description, t.schema, t.example, t.deprecated)
       is not distinct from (given.description, given.schema, given.example, given.deprecated)`,
    [tenantId, ...columnsOf(types)],
  );
  return rows.map(({ name }) => name);
}

export async function writeEventTypes(
  tx: Transaction,
  tenantId: string,
  types: EventTypeDefinition[],
): Promise<void> {
  await run(
    tx,
    `insert into weave.event_types (tenant_id, name, description, schema, example, deprecated)
     select $1, given.* from ${given}
     on conflict (tenant_id, name) do update
     set (description, schema, example, deprecated, updated_at, deleted_at)
       = (excluded.description, excluded.schema, excluded.example, excluded.deprecated, now(), null)`,
    [tenantId, ...columnsOf(types)],
  );
}

export async function removeEventTypes(tx: Transaction, tenantId: string, names: string[]): Promise<void> {
  await run(
    tx,
    `update weave.event_types set (description, schema, example, deleted_at) = (null, null, null, now())
     where tenant_id = $1 and name = any ($2)`,
    [tenantId, names],
  );
}
