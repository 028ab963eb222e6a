// The other tests run on whichever PostgreSQL is installed, often the oldest supported. PGlite is a recent
// one, where CREATEROLE no longer lets a role join the roles that others made.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { startPglite } from "@weave-outbox/local-postgres";
import { bootstrap, Database, migrate, schemaState } from "@weave-outbox/store";
import { afterAll, expect, test } from "vitest";
import { docSnippet } from "../harness/doc-snippet.ts";
import { connect } from "../harness/index.ts";

const folder = await mkdtemp(path.join(tmpdir(), "weave-test-"));
const server = await startPglite(path.join(folder, "data"));
// All connections share one session, so the login chosen here is theirs too.
const session = await connect(server.url);

afterAll(async () => {
  await session.end();
  await server.stop();
  await rm(folder, { recursive: true });
});

async function becomeNewOwner(name) {
  await session.query(`
    rollback;
    set session authorization postgres;
    drop schema if exists weave cascade;
    create role ${name} createrole;
    grant create on database postgres to ${name};
    set session authorization ${name}`);
}

async function expectDaemonsToTakeTheirRoles() {
  for (const role of ["api", "dispatcher"]) {
    const db = new Database({ url: server.url, role });
    expect(await schemaState(db).finally(() => db.close())).toBe("current");
  }
}

test("an owner with only CREATEROLE installs, takes the daemons' roles and admits an emitter", async () => {
  const { rows } = await session.query("select current_setting('server_version_num')::integer as version");
  expect(rows[0].version).toBeGreaterThanOrEqual(180_000);
  await becomeNewOwner("first_owner");
  await migrate(server.url);
  await bootstrap(server.url, { tenant: "acme", project: "shop", environment: "live" });
  await expectDaemonsToTakeTheirRoles();

  await session.query("create role shop in role weave_emitter_postgres; set session authorization shop");
  const emitted = await session.query("select weave.emit('acme/shop/live', 'order.placed', '{}') as id");
  expect(emitted.rows).toEqual([{ id: expect.any(String) }]);
});

test("an owner who finds the roles already made is told the grant that lets it join them", async () => {
  await becomeNewOwner("second_owner");
  const { message } = await migrate(server.url).catch((error) => error);
  const grant = /`(grant .*?)`/.exec(message)?.[1];
  expect(grant, message).toBeDefined();

  await session.query(
    `rollback; set session authorization postgres; ${grant}; set session authorization second_owner`,
  );
  await migrate(server.url);
  await expectDaemonsToTakeTheirRoles();
});

test("an administrator who is no superuser follows the docs, though another owner made weave_emitter", async () => {
  await becomeNewOwner("administrator");
  // This server has one database, so the first installation's own roles make way for the second's.
  const roles = "weave_api_postgres, weave_dispatcher_postgres, weave_emitter_postgres";
  await session.query(`
    set session authorization postgres;
    drop role shop, ${roles};
    alter role administrator createdb;
    alter database postgres owner to administrator;
    set session authorization administrator`);
  const documented = (heading) => docSnippet("operations.md", heading).trim().split("\n");
  for (const statement of documented("A database of its own")) await session.query(statement);
  await session.query(documented("In your application's database").at(-1).replace("shop", "postgres"));

  await session.query("set session authorization weave_owner");
  await migrate(server.url);
  await bootstrap(server.url, { tenant: "acme", project: "shop", environment: "live" });
  await session.query("set session authorization administrator");
  await expect(session.query("grant weave_emitter to weave_owner")).rejects.toMatchObject({ code: "42501" });
  for (const statement of documented("Logins"))
    await session.query(statement.replace(/_weave;$/, "_postgres;"));

  await session.query("set session authorization shop");
  const emitted = await session.query("select weave.emit('acme/shop/live', 'order.placed', '{}') as id");
  expect(emitted.rows).toEqual([{ id: expect.any(String) }]);
});
