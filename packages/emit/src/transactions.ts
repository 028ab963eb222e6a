// Each library is known by its shape, so that this package depends on none of them.
import { EmitError } from "./emit-error.ts";

interface PgClient {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  /** Only a pool has this. */
  totalCount?: undefined;
}

interface DrizzleTransaction {
  rollback(): never;
  _: {
    session: {
      prepareQuery(
        query: { sql: string; params: unknown[] },
        fields: undefined,
        name: undefined,
        arrayMode: false,
      ): { execute(): Promise<unknown> };
    };
  };
}

interface KyselyTransaction {
  isTransaction: true;
  executeQuery(compiled: object): Promise<{ rows: unknown[] }>;
}

interface PrismaTransaction {
  $queryRawUnsafe(text: string, ...values: unknown[]): PromiseLike<unknown>;
  /** Only the whole client has this. */
  $connect?: undefined;
}

/** A pg client after `begin`, or the `tx` of a drizzle, Kysely or Prisma transaction. */
export type Transaction = PgClient | DrizzleTransaction | KyselyTransaction | PrismaTransaction;

/** Runs a statement, and refuses anything on which it would commit by itself. */
export function queryIn(tx: Transaction, text: string, values: unknown[]): PromiseLike<unknown> {
  if (typeof tx === "object" && tx !== null) {
    if ("$queryRawUnsafe" in tx) return queryPrisma(tx, text, values);
    if ("isTransaction" in tx) return queryKysely(tx, text, values);
    if ("_" in tx) return queryDrizzle(tx, text, values);
    if ("query" in tx) return queryPg(tx, text, values);
  }
  throw notATransaction(
    "something it does not know",
    "a pg client, or a drizzle, Kysely or Prisma transaction",
  );
}

async function queryPg(client: PgClient, text: string, values: unknown[]): Promise<unknown> {
  if (client.totalCount !== undefined) {
    throw notATransaction("a pool", "the client from pool.connect() on which you ran begin");
  }
  // The server refuses a savepoint outside a transaction. An empty one takes no transaction id.
  await client.query("savepoint weave_emit; release weave_emit");
  return (await client.query(text, values)).rows;
}

async function queryDrizzle(tx: DrizzleTransaction, sql: string, params: unknown[]): Promise<unknown> {
  if (!tx.rollback)
    throw notATransaction("a drizzle database", "the tx of db.transaction(async (tx) => ...)");
  try {
    const result = await tx._.session.prepareQuery({ sql, params }, undefined, undefined, false).execute();
    // postgres.js answers the rows themselves.
    return Array.isArray(result) ? result : (result as { rows: unknown[] }).rows;
  } catch (error) {
    // drizzle's wrapper quotes the parameters, and with them the event's data.
    throw (error as Error).cause ?? error;
  }
}

async function queryKysely(tx: KyselyTransaction, sql: string, parameters: unknown[]): Promise<unknown> {
  if (!tx.isTransaction) {
    throw notATransaction("a Kysely database", "the tx of db.transaction().execute(async (tx) => ...)");
  }
  const query = { kind: "RawNode", sqlFragments: [sql], parameters: [] };
  return (await tx.executeQuery({ sql, parameters, query, queryId: { queryId: "weave.emit" } })).rows;
}

function queryPrisma(tx: PrismaTransaction, text: string, values: unknown[]): PromiseLike<unknown> {
  if (tx.$connect)
    throw notATransaction("a Prisma client", "the tx of prisma.$transaction(async (tx) => ...)");
  return tx.$queryRawUnsafe(text, ...values);
}

function notATransaction(given: string, wanted: string): EmitError {
  return new EmitError(
    "WV-NO-TRANSACTION",
    `emit was given ${given}, so the event would not commit with your work. Pass ${wanted}.`,
  );
}
