import { expect, test } from "vitest";
import {
  addEnvironment,
  expectProblem,
  openTransaction,
  sharedInstallation,
  someoneWaitsForALock,
} from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });
const save = (place, name) =>
  place.request("POST", `${place.E}/subscriptions`, { name, url: "http://127.0.0.1/", event_types: ["*"] });

async function emitAndStayOpen(tenant) {
  const client = await openTransaction(weave.db);
  await client.query("select weave.emit($1, 'thing.happened', '{}')", [tenant.scope]);
  return client;
}

test("a project holds 64 active subscriptions across its environments, however saves race", async () => {
  const tenant = await weave.newTenant();
  const places = [tenant, await addEnvironment(tenant, "staging")];
  for (let n = 0; n < 60; n++) await save(tenant, `early-${n}`);
  const racing = await Promise.all(Array.from({ length: 12 }, (_, n) => save(places[n % 2], `late-${n}`)));
  const refused = racing.filter(({ status }) => status !== 201);
  expect(refused).toHaveLength(8);
  for (const response of refused) expectProblem(response, 409, "WV-SUBSCRIPTION-LIMIT");

  expect((await save(tenant, "early-0")).body.revision).toBe(2);
  expect((await save(await addEnvironment(tenant, "live", "other"), "elsewhere")).status).toBe(201);
  await tenant.ok("POST", `${tenant.E}/subscriptions/early-0/disable`);
  expect((await save(tenant, "in-its-place")).status).toBe(201);
  expectProblem(await save(tenant, "early-0"), 409, "WV-SUBSCRIPTION-LIMIT");
});

test("racing saves of one name take consecutive revisions and share one secret", async () => {
  const tenant = await weave.newTenant();
  const saved = (await Promise.all([1, 2, 3, 4, 5].map(() => save(tenant, "orders")))).map(
    ({ body }) => body,
  );
  expect(saved.map(({ revision }) => revision).sort()).toEqual([1, 2, 3, 4, 5]);
  expect(new Set(saved.map(({ secret }) => secret)).size).toBe(1);
  expect((await tenant.emit()).deliveries).toBe(1);
});

test("saving and disabling wait for no application, even one that has emitted to 3,000 customers", async () => {
  const tenant = await weave.newTenant();
  const [name] = tenant.scope.split("/");
  const emitToAll = `select count(weave.emit($1 || '/cus_' || n || '/live', 'thing.happened', '{}', create_scope => true))
                     from generate_series(1, 3000) n`;
  await weave.db.sql(emitToAll, [name]);
  const applications = await Promise.all(Array.from({ length: 40 }, () => emitAndStayOpen(tenant)));
  await Promise.all(applications.map((client) => client.query(emitToAll, [name])));

  const customer = await addEnvironment(tenant, "live", "cus_7");
  for (const place of [tenant, customer]) {
    expect((await save(place, "orders")).status).toBe(201);
    await place.ok("POST", `${place.E}/subscriptions/orders/disable`);
  }
  await tenant.subscribe({ url: "http://127.0.0.1" });
  for (const client of applications) expect((await client.query("commit")).command).toBe("COMMIT");
  const [{ count }] = await weave.db.sql("select count(*)::integer from weave.events where tenant_id = $1", [
    tenant.tenant_id,
  ]);
  expect(count).toBe(3_000 + 40 * 3_001);
}, 180_000);

async function changeAndStayOpen({ project_id }) {
  const client = await openTransaction(weave.db);
  await client.query("select pg_advisory_xact_lock_shared(weave.fan_out_lock($1))", [project_id]);
  return client;
}

async function saveOnConnection(tenant) {
  const { id } = await tenant.connect({ url: "http://127.0.0.1" });
  const request = {
    name: "releases",
    connection_revision_id: id,
    path: "/",
    event_types: ["run.transition"],
  };
  return tenant.request("POST", `${tenant.E}/subscriptions`, request);
}

test("a save on a reviewed connection waits for a change with a built-in event, and emitters pass it", async () => {
  const tenant = await weave.newTenant();
  const change = await changeAndStayOpen(tenant);
  expect((await save(tenant, "by-url")).status).toBe(201);
  const saving = saveOnConnection(tenant);
  await someoneWaitsForALock(weave.db);

  await Promise.all([tenant.emit(), tenant.emitMany(1)]);
  await change.query("commit");
  expect((await saving).status).toBe(201);
});

test("a save behind a change that never ends gives up with 503", async () => {
  const tenant = await weave.newTenant();
  await changeAndStayOpen(tenant);
  const response = await saveOnConnection(tenant);
  expectProblem(response, 503, "WV-UNAVAILABLE");
  expect(response.headers.get("retry-after")).toBe("1");
});
