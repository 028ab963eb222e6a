import { getTableColumns, getTableName, type Table } from "drizzle-orm";
import pg from "pg";
import type { Transaction } from "./database.ts";

/** Runs SQL that a query builder would only obscure. */
export async function run<Row extends pg.QueryResultRow>(
  tx: Transaction,
  text: string,
  values: unknown[] = [],
): Promise<Row[]> {
  return (await tx.$client.query<Row>(text, values)).rows;
}

/** Stale statistics would otherwise make the transaction's statements sort a whole history to find one page. */
export async function preferIndexOrder(tx: Transaction): Promise<void> {
  await run(
    tx,
    "set local enable_sort = off; set local enable_seqscan = off; set local enable_bitmapscan = off",
  );
}

/** Inserts rows that all have the same keys in one statement, many times faster than the query builder does. */
export async function insertMany<Into extends Table>(
  tx: Transaction,
  table: Into,
  rows: Into["$inferInsert"][],
): Promise<void> {
  const [first] = rows;
  if (!first) return;
  const name = `weave.${getTableName(table)}`;
  const columns = Object.keys(first).map(pg.escapeIdentifier).join(", ");
  const statement = `insert into ${name} (${columns}) select ${columns} from json_populate_recordset(null::${name}, $1)`;
  await run(tx, statement, [JSON.stringify(rows)]);
}

/** Ids for rows that must be known before they are written, in the order of the database's own. */
export async function reserveIds(tx: Transaction, count: number): Promise<() => string> {
  const { ids } = only(
    await run<{ ids: string[] }>(
      tx,
      "select array(select weave.time_ordered_id() from generate_series(1, $1)) as ids",
      [count],
    ),
  );
  return () => only(ids.splice(0, 1));
}

/** The row of a statement that always gives one. */
export function only<Row>([row]: Row[]): Row {
  if (row === undefined) throw new Error("A statement that always gives a row gave none.");
  return row;
}

export function columnsExcept<From extends Table, Key extends keyof From["_"]["columns"]>(
  table: From,
  ...hidden: Key[]
): Omit<From["_"]["columns"], Key> {
  const shown = Object.entries(getTableColumns(table)).filter(([key]) => !hidden.includes(key as Key));
  return Object.fromEntries(shown) as Omit<From["_"]["columns"], Key>;
}

/** Serializes writers of one record that may not exist yet, until the transaction ends. */
export async function lockRecord(tx: Transaction, ...identity: string[]): Promise<void> {
  await run(tx, "select pg_advisory_xact_lock(x'77656177'::integer, hashtext($1))", [identity.join("/")]);
}

/** Runs part of a transaction with another tenant's rows in view, for the platform's own administration. */
export async function asTenant<Result>(
  tx: Transaction,
  tenantId: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const view = (id: string): Promise<unknown> =>
    run(tx, "select set_config('weave.tenant_id', $1, true)", [id]);
  const { own } = only(await run<{ own: string }>(tx, "select current_setting('weave.tenant_id') as own"));
  await view(tenantId);
  const result = await work();
  await view(own);
  return result;
}
