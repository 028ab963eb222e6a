import { connect } from "../../harness/index.ts";
import { now } from "./figures.ts";
import { sampleData } from "./sample-data.ts";

/** Gives `use` application connections. Each is a function that commits an order and its event together. */
export async function withWriters({ db, emitIn }, count, use) {
  await db.sql("create table if not exists orders (n integer)");
  const clients = await Promise.all(Array.from({ length: count }, () => connect(db.url)));
  const writerOn = (client) => async (n) => {
    await client.query("begin");
    await client.query("insert into orders values ($1)", [n]);
    await emitIn(client, sampleData(n));
    const committingAt = now();
    await client.query("commit");
    return committingAt;
  };
  return await use(clients.map(writerOn)).finally(() => Promise.all(clients.map((client) => client.end())));
}

/** Transactions a second, with every writer going as fast as it can. */
export async function writeFor(seconds, writers) {
  const startedAt = now();
  let written = 0;
  const run = async (write) => {
    while (now() < startedAt + 1000 * seconds) await write(written++);
  };
  await Promise.all(writers.map(run));
  return { rate: (1000 * written) / (now() - startedAt), written };
}
