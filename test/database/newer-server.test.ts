// The other tests run on whichever PostgreSQL is installed, often the oldest supported. PGlite is a recent
// one, where CREATEROLE no longer lets a role join the roles that others made.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { startPglite } from "@weave-outbox/local-postgres";
import { bootstrap, Database, migrate, schemaState } from "@weave-outbox/store";
import { afterAll, expect, test } from "vitest";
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

  await session.query("create role shop in role weave_emitter; set session authorization shop");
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
