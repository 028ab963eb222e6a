// Each library is known by its shape, so that this package depends on none of them.
import { EmitError } from "./emit-error.ts";
import { numbered, type Statement, template } from "./statement.ts";

interface PgClient {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  /** Only a pool has this. */
  totalCount?: undefined;
}

interface PostgresTransaction {
  unsafe(text: string, values: never[], options: { prepare: boolean }): PromiseLike<unknown>;
  /** Only a reserved connection has this. */
  release?(): void;
  /** Only the whole client has this. */
  end?: undefined;
}

interface DrizzleSql {
  queryChunks: unknown[];
}

interface DrizzleTransaction {
  select: unknown;
  rollback(): never;
  execute(query: string | { getSQL(): unknown }): PromiseLike<unknown> & { getSQL(): DrizzleSql };
}

interface KyselyTransaction {
  isTransaction: true;
  selectNoFrom(selections: never[]): { compile(): object };
  executeQuery(compiled: object): Promise<{ rows: unknown[] }>;
}

interface PrismaTransaction {
  $queryRawUnsafe(text: string, ...values: unknown[]): PromiseLike<unknown>;
  /** Only the whole client has this. */
  $connect?: undefined;
}

interface Prisma8Transaction {
  raw: {
    sql(
      strings: TemplateStringsArray,
      ...values: (string | boolean)[]
    ): { returnsRow(columns: object): { build(): unknown } };
  };
  query(plan: unknown): PromiseLike<unknown>;
  /** Only the whole client has this. */
  connect?: undefined;
}

/** A pg client after `begin`, or the `tx` of a postgres.js, drizzle, Kysely or Prisma transaction. */
export type Transaction =
  | PgClient
  | PostgresTransaction
  | DrizzleTransaction
  | KyselyTransaction
  | PrismaTransaction
  | Prisma8Transaction;

export interface Channel {
  /** Sends the statement, and returns its rows. */
  query(statement: Statement): PromiseLike<unknown>;
  /** True for a connection, which serves one transaction after another. */
  reusable?: boolean;
}

/** Finds how to send a statement through `tx`. Refuses a pool and a library's top-level object. */
export function channelOf(tx: Transaction): Channel {
  if (Object(tx) === tx) {
    if ("$queryRawUnsafe" in tx) return prisma(tx);
    if ("isTransaction" in tx) return kysely(tx);
    if ("unsafe" in tx) return postgres(tx);
    if ("raw" in tx && "query" in tx) return prisma8(tx);
    if ("select" in tx) return drizzle(tx);
    if ("query" in tx) return pg(tx);
  }
  throw notATransaction(
    "something it does not know",
    "a pg client, or a postgres.js, drizzle, Kysely or Prisma transaction",
  );
}

function pg(client: PgClient): Channel {
  if (client.totalCount !== undefined) {
    throw notATransaction("a pool", "the client from pool.connect() on which you ran begin");
  }
  return {
    query: async (statement) => (await client.query(numbered(statement), statement.values)).rows,
    reusable: true,
  };
}

function postgres(tx: PostgresTransaction): Channel {
  if (tx.end) throw notATransaction("a postgres.js client", "the tx of sql.begin(async (tx) => ...)");
  return {
    // Preparing saves the round trip that asks for the parameters' types. A client's `prepare: false` still wins.
    query: (statement) => tx.unsafe(numbered(statement), statement.values as never[], { prepare: true }),
    reusable: "release" in tx,
  };
}

function drizzle(tx: DrizzleTransaction): Channel {
  if (!tx.rollback) {
    throw notATransaction("a drizzle database", "the tx of db.transaction(async (tx) => ...)");
  }
  // A query runs only when awaited, so this makes SQL text with the application's own copy of drizzle.
  const raw = (text: string): DrizzleSql => tx.execute(text).getSQL();
  return {
    async query({ strings, values }) {
      const query = raw("");
      // drizzle binds every chunk that is a plain value.
      query.queryChunks.push(...strings.flatMap((text, n) => [raw(text), ...values.slice(n, n + 1)]));
      try {
        const result = await tx.execute({ getSQL: () => query });
        // Over postgres.js, the result is the rows themselves.
        return Array.isArray(result) ? result : (result as { rows: unknown[] }).rows;
      } catch (error) {
        // drizzle's wrapper quotes the parameters, and with them the event's data.
        throw (error as Error).cause ?? error;
      }
    },
  };
}

function kysely(tx: KyselyTransaction): Channel {
  if (!tx.isTransaction) {
    throw notATransaction("a Kysely database", "the tx of db.transaction().execute(async (tx) => ...)");
  }
  return {
    async query(statement) {
      // Kysely's builder has no `call`, so it compiles an empty query whose text and parameters are replaced.
      const compiled = {
        ...tx.selectNoFrom([]).compile(),
        sql: numbered(statement),
        parameters: statement.values,
      };
      return (await tx.executeQuery(compiled)).rows;
    },
  };
}

function prisma(tx: PrismaTransaction): Channel {
  if (tx.$connect) {
    throw notATransaction("a Prisma client", "the tx of prisma.$transaction(async (tx) => ...)");
  }
  return { query: (statement) => tx.$queryRawUnsafe(numbered(statement), ...statement.values) };
}

function prisma8(tx: Prisma8Transaction): Channel {
  if (tx.connect) throw notATransaction("a Prisma client", "the tx of db.transaction(async (tx) => ...)");
  const text = { codecId: "pg/text@1", nullable: true };
  return {
    query(statement) {
      const columns = Object.fromEntries(statement.columns.map((name) => [name, text]));
      return tx.query(
        tx.raw
          .sql(template(statement), ...statement.values)
          .returnsRow(columns)
          .build(),
      );
    },
  };
}

export function notATransaction(given: string, wanted: string): EmitError {
  return new EmitError(
    "WV-NO-TRANSACTION",
    `emit was given ${given}, so the event would not commit with your work. Pass ${wanted}.`,
  );
}
