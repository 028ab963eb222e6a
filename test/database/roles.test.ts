import { randomUUID } from "node:crypto";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { connect, createDatabase, eventually, runOnce, startReceiver } from "../harness/index.ts";
import { noRetries, sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation();
const denied = { code: "42501" };
const sharedTables = [
  "dispatch_control",
  "heartbeats",
  "migration_positions",
  "migrations",
  "retention_pass",
  "schema_release",
  "tenant_cursor",
];
let other;
let relations;

/** Leaves rows in the tables that the API reads. */
async function fill(tenant, receiver) {
  const member = await tenant.member(["viewer"]);
  // Only the platform has sessions, but the policy is the same for any tenant.
  await weave.db.sql(
    `insert into weave.sessions (tenant_id, token_id, key_id, ciphertext, expires_at)
     select tenant_id, id, '', '', now() from weave.tokens where principal_id = $1`,
    [member.id],
  );
  await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["*"] });
  await tenant.ok("PATCH", `${tenant.T}/subscription-defaults`, { timeout_seconds: 5 });
  await tenant.ok("PATCH", `${tenant.T}/portal`, { name: "Acme" });
  await tenant.subscribeByUrl(receiver, noRetries);
  await tenant.emit("thing.happened", {}, { tags: ["thing:1"] });
  await tenant.until({ status: "incident" });
  const paused = await tenant.subscribe(receiver, { event_types: ["run.transition"] });
  await tenant.ok("POST", `${tenant.E}/subscriptions/${paused.id}/pause`);
  await tenant.ok("POST", `${tenant.E}/runs/${randomUUID()}/transitions`, { status: "queued" });
  const { id } = await tenant.ok("POST", `${tenant.P}/definitions`, {
    kind: "a",
    name: "a",
    version: "1",
    digest: "a",
  });
  await tenant.ok("POST", `${tenant.T}/event-types`, { event_types: [{ name: "thing.happened" }] });
  await tenant.ok("POST", `${tenant.E}/activations`, { version_id: id });
}

beforeAll(async () => {
  const receiver = await startReceiver(() => 500);
  other = await weave.newTenant();
  await Promise.all([weave, other].map((tenant) => fill(tenant, receiver)));
  await eventually(
    async () => (await weave.db.sql("select distinct tenant_id from weave.attempt_tallies")).length === 2,
  );
  await receiver.stop();
  relations = await weave.db.sql(
    `select relname as name, relkind = 'r' as is_table, relrowsecurity and relforcerowsecurity as forced,
            exists (select from pg_attribute where attrelid = c.oid and attname = 'tenant_id') as has_tenant,
            has_table_privilege($1, c.oid, 'select') as api_reads
     from pg_class c
     where relnamespace = 'weave'::regnamespace and relkind in ('r', 'v')
     order by 1`,
    [roleNamed("api")],
  );
});

function roleNamed(kind) {
  return kind === "emitter" ? "weave_emitter" : `weave_${kind}_${weave.db.name}`;
}

/** Logs in as a new user whose only privilege is membership of one restricted role. */
async function connectAs(kind, db = weave.db) {
  const username = `user_${randomUUID().slice(0, 8)}`;
  const password = randomUUID();
  await runOnce(
    db.adminUrl,
    `create role ${username} login password '${password}' in role ${roleNamed(kind)}`,
  );
  const client = await connect(Object.assign(new URL(db.url), { username, password }).href);
  onTestFinished(async () => {
    await client.end();
    await runOnce(weave.db.adminUrl, `drop role ${username}`);
  });
  await client.query("select set_config('weave.tenant_id', $1, false)", [weave.tenant_id]);
  return client;
}

test("row-level security is forced on every table but the installation's own", () => {
  const unforced = relations.filter(({ is_table, forced }) => is_table && !forced);
  expect(unforced.map(({ name }) => name)).toEqual(sharedTables);
});

test("the API's role reads its tenant's rows and no other's, and none with no tenant set", async () => {
  const client = await connectAs("api");
  const readable = relations.filter(({ has_tenant, api_reads }) => has_tenant && api_reads);
  const tenantsIn = async (name) => {
    const { rows } = await client.query(
      `select distinct tenant_id from weave.${name} where tenant_id = any ($1)`,
      [[weave.tenant_id, other.tenant_id]],
    );
    return rows.map(({ tenant_id }) => tenant_id);
  };
  expect(readable.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["events", "stored_secrets", "delivery_states"]),
  );
  for (const { name } of readable) expect(await tenantsIn(name), name).toEqual([weave.tenant_id]);
  expect((await client.query("select id from weave.tenants")).rows).toEqual([{ id: weave.tenant_id }]);

  await client.query("reset weave.tenant_id");
  for (const { name } of readable) expect(await tenantsIn(name), name).toEqual([]);
});

test("the API's role writes nothing of another tenant's", async () => {
  const client = await connectAs("api");
  const foreign = [other.tenant_id];
  const insertion = client.query(
    "insert into weave.projects (tenant_id, name) values ($1, 'planted')",
    foreign,
  );
  await expect(insertion).rejects.toMatchObject(denied);
  for (const change of ["update weave.grants set revoked_at = now()", "delete from weave.stored_secrets"]) {
    expect((await client.query(`${change} where tenant_id = $1`, foreign)).rowCount).toBe(0);
  }
});

test.each(["api", "dispatcher", "emitter"])("the %s role cannot change or remove history", async (kind) => {
  const client = await connectAs(kind);
  for (const table of ["events", "revisions", "connections", "deliveries", "attempts", "audit_records"]) {
    const [{ writable }] = await weave.db.sql(
      "select has_any_column_privilege($1, $2, 'update') as writable",
      [roleNamed(kind), `weave.${table}`],
    );
    expect(writable, table).toBe(false);
    for (const change of [
      `update weave.${table} set id = default`,
      `delete from weave.${table}`,
      `truncate weave.${table}`,
    ]) {
      await expect(client.query(change), change).rejects.toMatchObject(denied);
    }
  }
});

test.each(["dispatcher", "emitter"])("the %s role reads no table", async (kind) => {
  const client = await connectAs(kind);
  for (const { name } of relations) {
    await expect(client.query(`select from weave.${name}`), name).rejects.toMatchObject(denied);
  }
});

test("PUBLIC may execute no function, the emitter only emit, and the API cannot claim", async () => {
  const executableBy = async (role) => {
    const rows = await weave.db.sql(
      "select proname from pg_proc where pronamespace = 'weave'::regnamespace and has_function_privilege($1, oid, 'execute')",
      [role],
    );
    return rows.map(({ proname }) => proname);
  };
  expect(await executableBy("public")).toEqual([]);
  expect(new Set(await executableBy(roleNamed("emitter")))).toEqual(
    new Set(["emit", "emit_in_transaction", "emitted"]),
  );
  expect(await executableBy(roleNamed("api"))).not.toContain("claim");
});

test("every function that runs as the owner pins its search path, with temporary objects last", async () => {
  const unpinned = await weave.db.sql(
    `select proname from pg_proc
     where pronamespace = 'weave'::regnamespace and prosecdef
       and not coalesce(proconfig @> array['search_path=pg_catalog, pg_temp', 'row_security=on', 'standard_conforming_strings=on'], false)`,
  );
  expect(unpinned).toEqual([]);
});

test("one installation's daemons get nothing in another's database", async () => {
  const neighbour = await createDatabase();
  onTestFinished(neighbour.drop);
  for (const kind of ["api", "dispatcher"]) {
    const client = await connectAs(kind, neighbour);
    await expect(client.query("select weave.applied_migrations()")).rejects.toMatchObject(denied);
  }
});

test("the API drops to its role even when given the owner's URL", async () => {
  await weave.db.sql(`revoke select on weave.definitions from ${roleNamed("api")}`);
  onTestFinished(() => weave.db.sql(`grant select on weave.definitions to ${roleNamed("api")}`));
  expect((await weave.request("GET", `${weave.P}/definitions`)).status).toBe(500);
});
