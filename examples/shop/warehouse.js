// Receives the shop's webhooks, and ships each order once however often its event arrives.
import { createServer } from "node:http";
import pg from "pg";
import { createHandler, Inbox, toNodeListener } from "weave-outbox/receiver";

const { DATABASE_URL, WEBHOOK_SECRET, PORT = 3001 } = process.env;

const pool = new pg.Pool({ connectionString: DATABASE_URL });
const inbox = new Inbox(pool, { source: "shop" });
await inbox.install();
// No unique key on order_id: only the inbox stands between a repeat and a second shipment.
await pool.query("create table if not exists shipments (order_id uuid not null, item text not null)");

async function ship(tx, { data: order }) {
  await tx.query("insert into shipments (order_id, item) values ($1, $2)", [order.id, order.item]);
}

const handler = createHandler({
  secret: WEBHOOK_SECRET,
  async accept(event) {
    if (event.type !== "order.placed") return;
    const first = await inbox.once(event, ship);
    console.log(`${first ? "Shipped" : "Already shipped"} order ${event.data.id}`);
  },
});

const server = createServer(toNodeListener(handler));
server.listen(PORT, "127.0.0.1", () => console.log(`Listening on http://127.0.0.1:${server.address().port}`));
