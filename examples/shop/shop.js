// Hosts stores and takes their orders. An order and its event commit together, or not at all.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import pg from "pg";
import { emit } from "weave-outbox/emit";
import { logo, settingsPage } from "./settings-page.js";

const { DATABASE_URL, WEAVE_TENANT = "default", PORT = 3000 } = process.env;
const checkViolation = "23514";

const pool = new pg.Pool({ connectionString: DATABASE_URL });
await pool.query(`
  create table if not exists orders (
    id uuid primary key default gen_random_uuid(),
    store text not null,
    item text not null,
    quantity integer not null check (quantity > 0)
  );
  create table if not exists payments (
    order_id uuid primary key references orders,
    cents integer not null constraint card_limit check (cents <= 10000)
  )`);

async function placeOrder(store, { item, quantity }) {
  const tx = await pool.connect();
  try {
    await tx.query("begin");
    const { rows } = await tx.query(
      "insert into orders (store, item, quantity) values ($1, $2, $3) returning *",
      [store, item, quantity],
    );
    const [order] = rows;
    // Each store is a project, which its first order or its first visit to the settings creates.
    const scope = `${WEAVE_TENANT}/${store}/default`;
    await emit(tx, { scope, createScope: true, type: "order.placed", data: order });
    // More than ten items is over the card's limit, and takes the event back with the order.
    await tx.query("insert into payments (order_id, cents) values ($1, $2)", [order.id, quantity * 1000]);
    await tx.query("commit");
    return order;
  } catch (error) {
    await tx.query("rollback");
    throw error;
  } finally {
    tx.release();
  }
}

async function respond(request) {
  if (request.url === "/logo.svg") return [200, "image/svg+xml", logo];
  // A real application takes the store, and the user, from its own session.
  const [, store, page] = /^\/stores\/([\w-]+)\/(\w+)$/.exec(request.url) ?? [];
  if (page === "orders" && request.method === "POST") {
    return [201, "application/json", JSON.stringify(await placeOrder(store, await json(request)))];
  }
  if (page === "settings") {
    const address = `http://${request.headers.host}${request.url}`;
    return [200, "text/html; charset=utf-8", await settingsPage({ tenant: WEAVE_TENANT, store, address })];
  }
  return [404, "text/plain", "Try /stores/tea-house/settings\n"];
}

const server = createServer(async (request, response) => {
  const [status, type, body] = await respond(request).catch((error) => {
    const refused = error instanceof SyntaxError || error.code === checkViolation;
    return [refused ? 422 : 500, "application/json", JSON.stringify({ error: error.message })];
  });
  response.writeHead(status, { "content-type": type, "cache-control": "no-store" }).end(body);
});
server.listen(PORT, "127.0.0.1", () => console.log(`Listening on http://127.0.0.1:${server.address().port}`));
