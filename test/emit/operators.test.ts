// What operators and other applications do while an application's transaction is open.
import { emit } from "@weave-outbox/emit";
import { describe, expect, test } from "vitest";
import { docSnippet } from "../harness/doc-snippet.ts";
import {
  addEnvironment,
  openTransaction,
  sharedInstallation,
  someoneWaitsForALock,
  testReceiver,
} from "../harness/scenario.ts";
import { rowsOf } from "../operations/fixtures.ts";

const weave = sharedInstallation();

/** A transaction that has taken its snapshot. */
async function begin(isolation = "read committed") {
  const tx = await openTransaction(weave.db);
  await tx.query(`set transaction isolation level ${isolation}; select`);
  return tx;
}

async function commit(tx) {
  expect((await tx.query("commit")).command).toBe("COMMIT");
}

const send = (tx, scope: string, more = {}) =>
  emit(tx, { scope, type: "a.b", data: {}, createScope: true, ...more });
const scopeIn = (tenant, path: string) => tenant.scope.replace("default/default", path);

test("the trigger in the docs lets every write commit after a customer is deleted", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  await (await addEnvironment(tenant, "live", "cus_1")).subscribeByUrl(receiver);
  await tenant.ok("DELETE", (await addEnvironment(tenant, "live", "cus_2")).P);
  await tenant.ok("DELETE", (await addEnvironment(tenant, "live", "cus_3")).E);
  await weave.db.sql(`
    create table invoices as
    select 'in_' || n as id, 'cus_' || n as customer_id, false as settled from generate_series(1, 4) n;
    ${docSnippet("emitting.md", "From a trigger").replace("acme/", scopeIn(tenant, ""))}`);

  expect(await weave.db.sql("update invoices set settled = true returning id")).toHaveLength(4);
  const events = await weave.db.sql("select data::json from weave.events where tenant_id = $1 order by id", [
    tenant.tenant_id,
  ]);
  expect(events).toEqual([{ data: { id: "in_1" } }, { data: { id: "in_4" } }]);
  await receiver.received();
});

describe.each(["read committed", "repeatable read", "serializable"])("at %s", (isolation) => {
  test("an emit to a deleted customer returns null with createScope, and is an error without", async () => {
    const tenant = await weave.newTenant();
    await tenant.ok("DELETE", tenant.P);
    const tx = await begin(isolation);
    for (const scope of [tenant.scope, tenant.environment_id, scopeIn(tenant, "default/new")]) {
      expect(await send(tx, scope)).toBeNull();
    }
    await commit(tx);
    expect(await rowsOf(weave.db, "tenant_id", tenant.tenant_id)).not.toHaveProperty("events");
    await expect(send(await begin(isolation), tenant.scope, { createScope: false })).rejects.toMatchObject({
      code: "WV-NOT-FOUND",
      message: expect.stringMatching(/was deleted.*create_scope/),
    });
  });

  test.each([
    ["has made a scope", ["default/new"]],
    ["is about to make one", []],
  ])("a deletion neither waits for a transaction that %s, nor fails it", async (_, paths) => {
    const tenant = await weave.newTenant();
    // The deletion then updates the tenant's row too, to which a new project refers.
    await tenant.ok("PUT", `${tenant.T}/operational-events`, {
      scope: { project: "default", environment: "default" },
    });
    const tx = await begin(isolation);
    for (const path of paths) await send(tx, scopeIn(tenant, path));
    await tenant.ok("DELETE", tenant.P);
    for (const path of ["default/default", "default/new", "other/live"])
      await send(tx, scopeIn(tenant, path));
    await commit(tx);
    expect(await send(await begin(isolation), scopeIn(tenant, "default/new"))).toBeNull();
  });

  test("an emit does not wait for a deletion that has yet to commit", async () => {
    const tenant = await weave.newTenant();
    const [tx, deleting] = [await begin(isolation), await begin()];
    await deleting.query("select weave.delete_scope($1, $2, null)", [tenant.tenant_id, tenant.project_id]);
    for (const path of ["default/default", "default/new"]) await send(tx, scopeIn(tenant, path));
    await commit(deleting);
    await commit(tx);
  });

  test("deleting a name and creating it again does not fail an open transaction", async () => {
    const tenant = await weave.newTenant();
    const tx = await begin(isolation);
    await tenant.ok("DELETE", tenant.P);
    await addEnvironment(tenant, "default");
    expect(await send(tx, tenant.scope)).not.toBeNull();
    await commit(tx);
  });

  test("a key whose event is erased meanwhile names the next event, however often it is repeated", async () => {
    const tenant = await weave.newTenant();
    const { id: erased } = await tenant.emit("a.b", "old", { idempotency_key: "k" });
    const [tx, erasing] = [await begin(isolation), await begin()];
    await erasing.query("select weave.erase_event($1, $2, $3)", [
      tenant.tenant_id,
      tenant.environment_id,
      erased,
    ]);
    const first = send(tx, tenant.scope, { idempotencyKey: "k" });
    await someoneWaitsForALock(weave.db);
    await commit(erasing);
    expect(await first).not.toBe(erased);
    expect(await send(tx, tenant.scope, { idempotencyKey: "k" })).toBe(await first);
    await commit(tx);
  });

  test("two transactions that create two customers in opposite order commit, by the docs' retry rule", async () => {
    const tenant = await weave.newTenant();
    const withRetries = new Function(`return ${docSnippet("emitting.md", "When to retry")}`)();
    const failures = [];
    const callers = [];
    for (const names of [
      ["a", "b"],
      ["b", "a"],
    ]) {
      const scopes = names.map((name) => scopeIn(tenant, `${name}/live`));
      const tx = await begin(isolation);
      await send(tx, scopes[0]);
      callers.push({ open: [tx], scopes });
    }
    await Promise.all(
      callers.map(({ open, scopes }) =>
        withRetries(async () => {
          const tx = open.pop() ?? (await begin(isolation));
          try {
            for (const scope of scopes) await send(tx, scope);
            await commit(tx);
          } catch (error) {
            failures.push(error.code);
            await tx.query("rollback");
            throw error;
          }
        }),
      ),
    );
    expect(failures[0]).toBe("40P01");
    expect((await tenant.ok("GET", `${tenant.T}/projects`)).items).toHaveLength(3);
  });
});

test("an HTTP batch that wants an application's keys in the opposite order gives way", async () => {
  const tenant = await weave.newTenant();
  const tx = await begin();
  const second = await send(tx, tenant.scope, { idempotencyKey: "2" });
  const events = ["1", "2"].map((idempotency_key) => ({ type: "a.b", data: {}, idempotency_key }));
  const batch = tenant.ok("POST", `${tenant.E}/events/batch`, { events });
  await someoneWaitsForALock(weave.db);
  const first = await send(tx, tenant.scope, { idempotencyKey: "1" });
  await commit(tx);
  expect((await batch).events).toMatchObject([{ id: first }, { id: second }]);
});
