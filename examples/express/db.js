import { drizzle } from "drizzle-orm/node-postgres";
import { integer, pgTable, text } from "drizzle-orm/pg-core";

export const db = drizzle(process.env.DATABASE_URL);

export const orders = pgTable("orders", {
  id: integer().primaryKey().generatedAlwaysAsIdentity(),
  customerId: text("customer_id").notNull(),
  item: text().notNull(),
});

// A real application has migrations for this.
await db.execute(`
  create table if not exists orders (
    id integer primary key generated always as identity,
    customer_id text not null,
    item text not null
  )`);
