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

test("a save waits for an emitting transaction, and later emitters pass it", async () => {
  const tenant = await weave.newTenant();
  const long = await emitAndStayOpen(tenant);
  const saving = save(tenant, "orders");
  await someoneWaitsForALock(weave.db);

  await Promise.all([tenant.emit(), tenant.emitMany(1)]);
  await long.query("commit");
  expect((await saving).status).toBe(201);
  expect(await tenant.deliveries()).toEqual([]);
});

test("a save behind a transaction that never ends gives up with 503", async () => {
  const tenant = await weave.newTenant();
  await emitAndStayOpen(tenant);
  const response = await save(tenant, "orders");
  expectProblem(response, 503, "WV-UNAVAILABLE");
  expect(response.headers.get("retry-after")).toBe("1");
});
