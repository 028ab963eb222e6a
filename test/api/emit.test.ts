import { expect, test } from "vitest";
import {
  addEnvironment,
  expectProblem,
  openTransaction,
  sharedInstallation,
  someoneWaitsForALock,
} from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });
const nowhere = { url: "http://127.0.0.1" };
const keyed = (key, data = {}) => ({ type: "thing.happened", data, idempotency_key: key });
const post = (tenant, body) => tenant.request("POST", `${tenant.E}/events`, body);
const postBatch = (tenant, events) => tenant.request("POST", `${tenant.E}/events/batch`, { events });
const stored = async (tenant) => (await tenant.ok("GET", `${tenant.E}/events?limit=100`)).items;

test("an event commits with a delivery for each match, and reads back byte for byte", async () => {
  const tenant = await weave.newTenant();
  for (const type of ["invoice.*", "invoice.paid", "order.*"])
    await tenant.subscribe(nowhere, { event_types: [type] });
  const data = '{"z": 1.0, "10":1152921506151679042,"s":"\\u0000\\ud800😀"}';

  const { status, body } = await post(tenant, `{"data":${data},"type":"invoice.paid"}`);
  expect([status, body.deliveries]).toEqual([202, 2]);
  expect(await tenant.deliveries({ event_id: body.id, status: "pending" })).toHaveLength(2);
  for (const path of ["events", `events/${body.id}`]) {
    expect((await tenant.request("GET", `${tenant.E}/${path}`)).text).toContain(`"data":${data}`);
  }
});

test("a batch of 1,000 is answered in order", async () => {
  const tenant = await weave.newTenant();
  const events = Array.from({ length: 1_000 }, (_, n) => ({ type: "counted", data: n }));
  const { body } = await postBatch(tenant, events);
  const rows = await weave.db.sql("select id from weave.events where tenant_id = $1 order by data::integer", [
    tenant.tenant_id,
  ]);
  expect(body.events).toEqual(rows.map(({ id }) => ({ id, deliveries: 0 })));
  expect(rows).toHaveLength(1_000);
});

test("a batch with one conflict stores nothing, and points at the conflict", async () => {
  const tenant = await weave.newTenant();
  await post(tenant, keyed("taken"));
  const response = await postBatch(tenant, [keyed("free"), keyed("taken", { other: true })]);
  expectProblem(response, 409, "WV-IDEMPOTENCY-CONFLICT", "/events/1/idempotency_key");
  expect(await stored(tenant)).toMatchObject([{ idempotency_key: "taken" }]);
});

test("a key names one event in its environment, and other content is a conflict", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribe(nowhere);
  const { body } = await postBatch(tenant, [keyed("k"), keyed("k")]);
  const first = { id: body.events[0].id, deliveries: 1 };
  expect([...body.events, (await post(tenant, keyed("k"))).body]).toEqual([first, first, first]);
  expect(await tenant.deliveries()).toHaveLength(1);

  for (const other of [{ data: 1 }, { type: "other" }, { ordering_key: "a" }]) {
    expectProblem(
      await post(tenant, { ...keyed("k"), ...other }),
      409,
      "WV-IDEMPOTENCY-CONFLICT",
      "/idempotency_key",
    );
  }
  expect((await post(await addEnvironment(tenant, "staging"), keyed("k", 1))).status).toBe(202);
});

test("concurrent callers each get their own answer, and only a conflict's caller gets the conflict", async () => {
  const tenant = await weave.newTenant();
  await post(tenant, keyed("taken"));
  const requests = Array.from({ length: 60 }, (_, n) => keyed(n % 10 === 5 ? "taken" : `key-${n}`, n));
  const responses = await Promise.all(requests.map((request) => post(tenant, request)));

  const ids = new Map((await stored(tenant)).map(({ id, data }) => [data, id]));
  expect(responses.map(({ body }) => body.id ?? body.code)).toEqual(
    requests.map(({ idempotency_key, data }) =>
      idempotency_key === "taken" ? "WV-IDEMPOTENCY-CONFLICT" : ids.get(data),
    ),
  );
  expect(ids.size).toBe(55);
});

test("callers waiting on an uncommitted key hold up nobody else, and then get its event", async () => {
  const [tenant, other] = [await weave.newTenant(), await weave.newTenant()];
  const holder = await openTransaction(weave.db);
  const { rows } = await holder.query("select weave.emit($1, 'thing.happened', '{}', 'held') as id", [
    tenant.scope,
  ]);
  let answered = 0;
  const waiting = Array.from({ length: 12 }, () => post(tenant, keyed("held")).finally(() => answered++));
  await someoneWaitsForALock(weave.db);

  const others = await Promise.all([post(other, keyed("held")), post(tenant, keyed("free"))]);
  expect([...others.map(({ status }) => status), answered]).toEqual([202, 202, 0]);
  await holder.query("commit");
  for (const { body } of await Promise.all(waiting)) expect(body.id).toBe(rows[0].id);
});

test("a page of large events ends early, and its cursor loses none", async () => {
  const tenant = await weave.newTenant();
  const { body } = await postBatch(tenant, Array(6).fill({ type: "large", data: "x".repeat(2 ** 20 - 2) }));
  const first = await tenant.ok("GET", `${tenant.E}/events`);
  const second = await tenant.ok("GET", `${tenant.E}/events?cursor=${first.next_cursor}`);
  expect([first.items.length, second.next_cursor]).toEqual([4, null]);
  expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(
    body.events.map(({ id }) => id).reverse(),
  );
});
