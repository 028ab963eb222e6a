import { randomBytes } from "node:crypto";
import { migrate } from "@weave-outbox/store";
import pg from "pg";

export async function connect(url) {
  const client = new pg.Client(url);
  client.on("error", () => {});
  await client.connect();
  return client;
}

export async function runOnce(url, ...statements) {
  const client = await connect(url);
  try {
    for (const statement of statements) await client.query(statement);
  } finally {
    await client.end();
  }
}

/** A fresh database whose owner is not a superuser. `sql` runs as that owner and answers the rows. */
export async function createDatabase({
  migrated = true,
  serverUrl = process.env.WEAVE_TEST_DATABASE_URL,
} = {}) {
  const name = `test_${randomBytes(5).toString("hex")}`;
  const password = randomBytes(12).toString("hex");
  await runOnce(
    serverUrl,
    `create role ${name} login createrole password '${password}'`,
    `create database ${name} owner ${name}`,
  );
  const adminUrl = Object.assign(new URL(serverUrl), { pathname: name }).href;
  const url = Object.assign(new URL(adminUrl), { username: name, password }).href;
  if (migrated) await migrate(url);
  const pool = new pg.Pool({ connectionString: url, max: 4 }).on("error", () => {});
  return {
    name,
    url,
    adminUrl,
    sql: async (text, values?) => (await pool.query(text, values)).rows,
    async drop() {
      await pool.end();
      await runOnce(
        serverUrl,
        `drop database ${name} with (force)`,
        `drop role if exists weave_api_${name}, weave_dispatcher_${name}, weave_emitter_${name}, ${name}`,
      );
    },
  };
}
