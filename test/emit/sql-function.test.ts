import { randomUUID } from "node:crypto";
import pg from "pg";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { docSnippet } from "../harness/doc-snippet.ts";
import { eventually, startInstallation, startReceiver } from "../harness/index.ts";
import { createLogin } from "./login.ts";

const weave = await startInstallation();
const { sql, adminUrl } = weave.db;
const receiver = await startReceiver();
await weave.subscribe(receiver, { event_types: ["order.*"] });
const login = await createLogin(adminUrl, ["weave_emitter"]);
const app = await connect();

afterAll(async () => {
  await app.end();
  await login.drop();
  await weave.stop();
  await receiver.stop();
});

async function connect() {
  const client = new pg.Client(login.url);
  await client.connect();
  return client;
}

async function begin(isolation = "read committed") {
  const client = await connect();
  onTestFinished(() => client.end());
  await client.query(`begin isolation level ${isolation}`);
  return client;
}

async function emit(client: pg.Client, overrides: Record<string, unknown> = {}): Promise<string> {
  const named = { scope: "default/default/default", type: "order.placed", data: "{}", ...overrides };
  const list = Object.keys(named).map((name, i) => `${name} => $${i + 1}`);
  return (await client.query(`select weave.emit(${list}) as id`, Object.values(named))).rows[0].id;
}

const arrived = (id: string) =>
  receiver.requests.some((request) => Object.values(request.headers).includes(id));
const delivered = (...ids: string[]) => eventually(() => expect(ids.filter(arrived)).toEqual(ids));
const nested = (levels: number) => "[".repeat(levels) + "]".repeat(levels);
const waitingOnALock = () =>
  eventually(async () =>
    expect(
      await sql(
        "select from pg_locks where not granted and pid in (select pid from pg_stat_activity where usename = $1)",
        [login.name],
      ),
    ).toHaveLength(1),
  );

describe.each(["read committed", "repeatable read", "serializable"])("%s", (isolation) => {
  test("callers neither wait for each other nor fail, and each commit is delivered", async () => {
    const callers = await Promise.all(Array.from({ length: 8 }, () => begin(isolation)));
    const ids = [];
    // All eight stay open, so a wait on any of them would never end.
    for (const caller of callers)
      ids.push(await emit(caller, { idempotency_key: randomUUID(), ordering_key: "k" }));
    for (const caller of callers) ids.push(await emit(caller));
    for (const caller of callers) await caller.query("commit");
    await delivered(...ids);
  });

  test("the loser of a race for a key gets the winner's event, or a failure to retry", async () => {
    const key = { idempotency_key: randomUUID() };
    const [winner, loser] = [await begin(isolation), await begin(isolation)];
    const id = await emit(winner, key);
    const second = emit(loser, key).catch((error) => error.code);
    await waitingOnALock();
    await winner.query("commit");
    expect(await second).toBe(isolation === "read committed" ? id : "40001");
  });
});

test("a rollback, also to a savepoint, takes the event back and frees its key", async () => {
  const key = { idempotency_key: randomUUID() };
  const tx = await begin();
  const undone = [await emit(tx, key)];
  await tx.query("rollback; begin; savepoint attempt");
  undone.push(await emit(tx, key));
  await tx.query("rollback to attempt");
  const kept = await emit(tx, { ...key, data: "1" });
  await tx.query("commit");
  await delivered(kept);
  expect(undone.filter(arrived)).toEqual([]);
  expect(await sql("select from weave.events where id = any ($1)", [undone])).toEqual([]);
});

test("the caller's role, settings and search path are as it left them", async () => {
  const tx = await begin();
  await tx.query(
    "set local role weave_emitter; set local search_path = shop, public; set local weave.tenant_id = 'mine'",
  );
  const state = async () =>
    (
      await tx.query(`
        select current_user, current_setting('weave.tenant_id'), array_agg(name || '=' || setting order by name)
        from pg_settings
        where name not like 'plpgsql.%'`)
    ).rows;
  const before = await state();
  await emit(tx, { scope: `default/${randomUUID()}/live`, create_scope: true });
  expect(await state()).toEqual(before);
});

test.each([
  ["a temporary table named like a type", "create temporary table text (); create temporary table uuid ()"],
  ["row security off, as in a script from pg_dump", "set local row_security = off"],
  ["backslash escapes in strings", "set local standard_conforming_strings = off"],
])("a caller with %s gets the same answers", async (_, statement) => {
  const tx = await begin();
  await tx.query(statement);
  const id = await emit(tx);
  await tx.query("savepoint kept");
  await expect(emit(tx, { type: 'order"placed' })).rejects.toMatchObject({ code: "WV422" });
  await tx.query("rollback to kept; commit");
  await delivered(id);
});

test("weave_emitter may run emit, and touch nothing else", async () => {
  const { rows } = await app.query(`
    select proname as name from pg_proc
    where pronamespace = 'weave'::regnamespace and has_function_privilege(oid, 'execute')
    union all
    select relname from pg_class
    where relnamespace = 'weave'::regnamespace and relkind in ('r', 'v')
      and has_any_column_privilege(oid, 'select, insert, update')`);
  expect(rows.map(({ name }) => name).sort()).toEqual([
    ...Array(4).fill("emit"),
    "emit_in_transaction",
    "emitted",
  ]);
});

describe("an idempotency key", () => {
  test("gives twenty callers at once one event and one delivery", async () => {
    const key = { idempotency_key: randomUUID() };
    const callers = await Promise.all(Array.from({ length: 20 }, () => begin()));
    const ids = await Promise.all(callers.map((tx) => emit(tx, key).finally(() => tx.query("commit"))));
    expect(new Set(ids).size).toBe(1);
    expect(await sql("select from weave.deliveries where event_id = $1", [ids[0]])).toHaveLength(1);
  });

  test.each([{ data: "{ }" }, { type: "order.paid" }, { ordering_key: "k" }, { tags: ["t"] }])(
    "conflicts with %j",
    async (other) => {
      const key = { idempotency_key: randomUUID() };
      const id = await emit(app, key);
      await expect(emit(app, { ...key, ...other })).rejects.toMatchObject({
        code: "WV409",
        message: expect.stringContaining(id),
      });
    },
  );

  test("holds within its environment only", async () => {
    const key = { idempotency_key: randomUUID() };
    const elsewhere = { ...key, scope: "default/default/staging", create_scope: true };
    expect(await emit(app, elsewhere)).not.toBe(await emit(app, key));
  });
});

describe("limits", () => {
  test.each([
    ["1 MiB", { data: `"${"é".repeat(2 ** 19 - 1)}"` }],
    ["256 levels", { data: `[${nested(255)},[]]` }],
    ["brackets in strings", { data: JSON.stringify(["\\", `"${"[".repeat(300)}`]) }],
    ["keys of 255 characters", { idempotency_key: "😀".repeat(255), ordering_key: "😀".repeat(255) }],
  ])("takes %s", async (_, overrides) => delivered(await emit(app, overrides)));

  test.each([
    [/1 MiB/, { data: `"${"é".repeat(2 ** 19 - 1)}x"` }],
    [/256 levels/, { data: nested(257) }],
    [/SQL null/, { data: null }],
    [/words of letters/, { type: 'order."placed' }],
    [/words of letters/, { type: "order.placed\n" }],
    [/words of letters/, { type: null }],
    [/reserved/, { type: "run.transition" }],
    [/reserved/, { type: "weave.test" }],
    [/idempotency_key/, { idempotency_key: "" }],
    [/ordering_key/, { ordering_key: "k".repeat(256) }],
    [/scope must be .*, and is "default\/default"/, { scope: "default/default" }],
    [/scope must be .*, and is null/, { scope: null }],
    [/name/, { scope: "default//live", create_scope: true }],
    [/name/, { scope: `default/${"p".repeat(5_000)}/live`, create_scope: true }],
  ])("refuses with %s", async (message, overrides) => {
    await expect(emit(app, overrides)).rejects.toMatchObject({
      code: "WV422",
      message: expect.stringMatching(message),
    });
  });
});

describe("scopes", () => {
  const notFound = (message: RegExp) => ({ code: "WV404", message: expect.stringMatching(message) });
  const environmentOf = async (id: string) =>
    (await sql("select environment_id from weave.events where id = $1", [id]))[0].environment_id;

  test("an environment id names one too", async () => {
    await delivered(await emit(app, { scope: await environmentOf(await emit(app)) }));
    await expect(emit(app, { scope: randomUUID() })).rejects.toMatchObject(notFound(/no scope/));
  });

  test("create_scope makes a project and environment once, however many ask, and never a tenant", async () => {
    const scope = `default/${randomUUID()}/live`;
    await expect(emit(app, { scope })).rejects.toMatchObject(notFound(/no scope/));
    const callers = await Promise.all(Array.from({ length: 8 }, () => begin()));
    const ids = await Promise.all(
      callers.map((tx) => emit(tx, { scope, create_scope: true }).finally(() => tx.query("commit"))),
    );
    expect(new Set(await Promise.all(ids.map(environmentOf))).size).toBe(1);
    await expect(emit(app, { scope: "nobody/p/e", create_scope: true })).rejects.toMatchObject(
      notFound(/no tenant/),
    );
  });

  test("create_scope does not bring back a deleted project", async () => {
    await emit(app, { scope: "default/gone/live", create_scope: true });
    await sql("update weave.projects set deleted_at = now() where name = 'gone'");
    for (const scope of ["default/gone/live", "default/gone/other"]) {
      expect(await emit(app, { scope, create_scope: true })).toBeNull();
      await expect(emit(app, { scope })).rejects.toMatchObject(notFound(/was deleted/));
    }
  });
});

test("the trigger in the docs emits once for a write made with no transaction", async () => {
  await sql("insert into weave.tenants (name) values ('acme')");
  await sql(`
    create table invoices (id text, customer_id text, settled boolean);
    insert into invoices values ('in_3390', 'cus_42', false);
    grant select, update on invoices to ${login.name};
    ${docSnippet("emitting.md", "From a trigger")}`);
  await app.query("update invoices set settled = true");
  await app.query("update invoices set settled = true");
  const events = await sql(`
    select p.name as project, e.data::json
    from weave.events e join weave.projects p on p.id = e.project_id
    where e.type = 'invoice.settled'`);
  expect(events).toEqual([{ project: "cus_42", data: { id: "in_3390" } }]);
});
