// Takes orders over HTTP. An order and its event commit together, or not at all.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import pg from "pg";
import { emit } from "weave-outbox/emit";

const { DATABASE_URL, WEAVE_SCOPE = "default/default/default", PORT = 3000 } = process.env;
const checkViolation = "23514";

const pool = new pg.Pool({ connectionString: DATABASE_URL });
await pool.query(`
  create table if not exists orders (
    id uuid primary key default gen_random_uuid(),
    item text not null,
    quantity integer not null check (quantity > 0)
  );
  create table if not exists payments (
    order_id uuid primary key references orders,
    cents integer not null constraint card_limit check (cents <= 10000)
  )`);

async function placeOrder({ item, quantity }) {
  const tx = await pool.connect();
  try {
    await tx.query("begin");
    const { rows } = await tx.query("insert into orders (item, quantity) values ($1, $2) returning *", [
      item,
      quantity,
    ]);
    const [order] = rows;
    await emit(tx, { scope: WEAVE_SCOPE, type: "order.placed", data: order });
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

const server = createServer(async (request, response) => {
  response.setHeader("content-type", "application/json");
  try {
    const order = await placeOrder(await json(request));
    response.writeHead(201).end(JSON.stringify(order));
  } catch (error) {
    const refused = error instanceof SyntaxError || error.code === checkViolation;
    response.writeHead(refused ? 422 : 500).end(JSON.stringify({ error: error.message }));
  }
});
server.listen(PORT, "127.0.0.1", () => console.log(`Listening on http://127.0.0.1:${server.address().port}`));
