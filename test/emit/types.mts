// Compiled and never run, by libraries.test.ts.
import { defineContract, postgres15, postgresDriver } from "@prisma/orm-postgres/contract-builder";
import prisma8 from "@prisma/orm-postgres/runtime";
import { emit } from "@weave-outbox/emit";
import type { NodePgDatabase } from "drizzle-orm/node-postgres";
import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import type { NodePgDatabase as NodePgDatabase1 } from "drizzle-orm-1/node-postgres";
import type { PostgresJsDatabase as PostgresJsDatabase1 } from "drizzle-orm-1/postgres-js";
import type { Kysely } from "kysely";
import type { Kysely as Kysely29 } from "kysely-0.29";
import type { Pool, PoolClient } from "pg";
import type { Sql } from "postgres";
import type { Sql as Sql3 } from "postgres-3";
import type { PrismaClient } from "./prisma/dist/client.js";

declare function a<Type>(): Type;
type Tables = { orders: { id: string } };
const event = { scope: "acme/cus_42/live", type: "order.placed", data: {} };
const db = prisma8({
  contract: defineContract({ requiredCapabilities: [...postgres15, ...postgresDriver] }),
});

a<Sql>().begin((tx) => emit(tx, event));
a<Sql3>().begin((tx) => emit(tx, event));
emit(await a<Sql>().reserve(), event);
a<NodePgDatabase>().transaction((tx) => emit(tx, event));
a<NodePgDatabase1>().transaction((tx) => emit(tx, event));
a<PostgresJsDatabase>().transaction((tx) => emit(tx, event));
a<PostgresJsDatabase1>().transaction((tx) => emit(tx, event));
a<Kysely<Tables>>()
  .transaction()
  .execute((tx) => emit(tx, event));
a<Kysely29<Tables>>()
  .transaction()
  .execute((tx) => emit(tx, event));
a<PrismaClient>().$transaction((tx) => emit(tx, event));
db.transaction((tx) => emit(tx, event));

// @ts-expect-error
emit(a<Pool>(), event);
// @ts-expect-error
emit(a<Sql>(), event);
// @ts-expect-error
emit(a<NodePgDatabase1>(), event);
// @ts-expect-error
emit(a<Kysely<Tables>>(), event);
// @ts-expect-error
emit(a<PrismaClient>(), event);
// @ts-expect-error
emit(db, event);

(await emit(a<PoolClient>(), event)) satisfies string;
(await emit(a<PoolClient>(), { ...event, createScope: false })) satisfies string;
// @ts-expect-error It is null for a deleted customer.
(await emit(a<PoolClient>(), { ...event, createScope: true })) satisfies string;
