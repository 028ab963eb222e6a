import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { PrismaPg } from "@prisma/adapter-pg";
import { defineContract, postgres15, postgresDriver } from "@prisma/orm-postgres/contract-builder";
import prisma8 from "@prisma/orm-postgres/runtime";
import { drizzle as drizzleOverPg } from "drizzle-orm/node-postgres";
import { drizzle as drizzleOverPostgres } from "drizzle-orm/postgres-js";
import { drizzle as drizzle1OverPg } from "drizzle-orm-1/node-postgres";
import { drizzle as drizzle1OverPostgres } from "drizzle-orm-1/postgres-js";
import * as kysely28 from "kysely";
import * as kysely29 from "kysely-0.29";
import pg from "pg";
import postgres4 from "postgres";
import postgres3 from "postgres-3";
import { startReceiver } from "../harness/index.ts";

/** One library with a single connection, so that each transaction gets the connection of the one before. */
export interface Library {
  /** Its pool or top-level object. */
  whole: unknown;
  transaction(work): Promise<unknown>;
  /** A transaction inside `tx`, if the library has them. */
  nested?(tx, work): Promise<unknown>;
  /** Sends SQL that has no parameters. */
  run(tx, text: string): PromiseLike<unknown>;
  close(): Promise<unknown>;
}

export async function generatePrismaClient() {
  // The client needs no engine binary. Should Prisma ask for one, it asks here and fails.
  const mirror = await startReceiver(() => 404);
  await promisify(execFile)(
    process.execPath,
    [createRequire(import.meta.url).resolve("prisma/build/index.js"), "generate"],
    {
      cwd: fileURLToPath(new URL("prisma", import.meta.url)),
      env: { ...process.env, CHECKPOINT_DISABLE: "1", PRISMA_ENGINES_MIRROR: mirror.url },
    },
  ).finally(mirror.stop);
  return (await import("./prisma/dist/client.ts")).PrismaClient;
}

async function between(run, [begin, commit, rollback], work) {
  await run(begin);
  try {
    const result = await work();
    await run(commit);
    return result;
  } catch (error) {
    await run(rollback);
    throw error;
  }
}

/** An application that runs begin, commit and rollback itself, on a connection that it borrows. */
function byHand(whole, borrow, run): Library {
  return {
    whole,
    run,
    async transaction(work) {
      const tx = await borrow();
      return between(
        (text) => run(tx, text),
        ["begin", "commit", "rollback"],
        () => work(tx),
      ).finally(() => tx.release());
    },
    nested: (tx, work) =>
      between(
        (text) => run(tx, text),
        ["savepoint s", "release s", "rollback to s"],
        () => work(tx),
      ),
    close: () => whole.end(),
  };
}

const throughPostgres = (sql): Library => ({
  whole: sql,
  transaction: (work) => sql.begin(work),
  nested: (tx, work) => tx.savepoint(work),
  run: (tx, text) => tx.unsafe(text),
  close: () => sql.end(),
});

const throughDrizzle = (db): Library => ({
  whole: db,
  transaction: (work) => db.transaction(work),
  nested: (tx, work) => tx.transaction(work),
  run: (tx, text) => tx.execute(text),
  close: () => db.$client.end(),
});

function throughKysely({ Kysely, PostgresDialect, CamelCasePlugin, sql }, pool): Library {
  const db = new Kysely({ dialect: new PostgresDialect({ pool }), plugins: [new CamelCasePlugin()] });
  return {
    whole: db,
    transaction: (work) => db.transaction().execute(work),
    run: (tx, text) => sql.raw(text).execute(tx),
    close: () => db.destroy(),
  };
}

export function openLibraries(url: string, PrismaClient): Record<string, Library> {
  const newPool = () => new pg.Pool({ connectionString: url, max: 1 });
  const newClient = (postgres, options = {}) => postgres(url, { max: 1, ...options });
  const [pool, reserving, prismaPool] = [newPool(), newClient(postgres4), newPool()];
  const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: url, max: 1 }) });
  const contract = defineContract({ requiredCapabilities: [...postgres15, ...postgresDriver] });
  const db = prisma8({ contract, pg: prismaPool });
  return {
    pg: byHand(
      pool,
      () => pool.connect(),
      (tx, text) => tx.query(text),
    ),
    "postgres.js 3": throughPostgres(newClient(postgres3, { transform: postgres3.camel })),
    "postgres.js 4": throughPostgres(newClient(postgres4)),
    "postgres.js 4, reserved": byHand(
      reserving,
      () => reserving.reserve(),
      (tx, text) => tx.unsafe(text),
    ),
    "drizzle 0 over pg": throughDrizzle(drizzleOverPg(newPool())),
    "drizzle 0 over postgres.js 3": throughDrizzle(drizzleOverPostgres(newClient(postgres3))),
    "drizzle 0 over postgres.js 4": throughDrizzle(drizzleOverPostgres(newClient(postgres4))),
    "drizzle 1 over pg": throughDrizzle(drizzle1OverPg({ client: newPool() })),
    "drizzle 1 over postgres.js 4": throughDrizzle(drizzle1OverPostgres({ client: newClient(postgres4) })),
    "Kysely 0.28": throughKysely(kysely28, newPool()),
    "Kysely 0.29": throughKysely(kysely29, newPool()),
    "Prisma 6": {
      whole: prisma,
      transaction: (work) => prisma.$transaction(work, { maxWait: 30_000, timeout: 30_000 }),
      run: (tx, text) => tx.$executeRawUnsafe(text),
      close: () => prisma.$disconnect(),
    },
    "Prisma 8": {
      whole: db,
      transaction: (work) => db.transaction(work),
      nested: (tx, work) => tx.transaction(work),
      run: (tx, text) => tx.execute(tx.raw.sql([text]).affectedCount().build()),
      close: () => db.close().then(() => prismaPool.end()),
    },
  };
}
