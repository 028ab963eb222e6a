import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { explicitMode } from "../cli/terminal.ts";
import { eventually, runWeave } from "../harness/index.ts";
import {
  addEnvironment,
  auditOf,
  noRetries,
  openTransaction,
  sharedInstallation,
  testReceiver,
} from "../harness/scenario.ts";
import { rowsOf } from "./fixtures.ts";

const weave = sharedInstallation();

/** Runs the purge that dispatchers run every few seconds, to its end. */
const purged = (column, id) =>
  eventually(async () => {
    while ((await weave.db.sql("select weave.purge_deleted(500)")).length > 0);
    expect(await rowsOf(weave.db, column, id)).toEqual({});
  });

const emitCreating = async (scope) =>
  (await weave.db.sql("select weave.emit($1, 'late', '1', create_scope => true) as id", [scope]))[0].id;

/** A receiver that answers nothing until it is released. */
async function heldReceiver() {
  let release;
  const released = new Promise((resolve) => {
    release = () => resolve(204);
  });
  return Object.assign(await testReceiver(() => released), { release });
}

async function subscribedEnvironment(tenant, project, name, receiver, event_types = ["*"]) {
  const { E: path } = await addEnvironment(tenant, name, project);
  await tenant.ok("POST", `${path}/subscriptions`, { name: "hook", url: receiver.url, event_types });
  return path;
}

const publish = (tenant, version) =>
  tenant.ok("POST", `${tenant.P}/definitions`, {
    kind: "workflow",
    name: "flow",
    version,
    digest: "sha256:00",
  });

test("deleting a project stops its sends, and a dispatcher purges it and nothing else", async () => {
  const tenant = await weave.newTenant();
  const [held, good, bad, inbox] = [
    await heldReceiver(),
    await testReceiver(),
    await testReceiver(() => 500),
    await testReceiver(),
  ];
  await tenant.subscribeByUrl(held, { event_types: ["bulk"] });
  await tenant.subscribe(good, {
    event_types: ["run.transition", "definition.published", "activation.activated"],
  });
  await tenant.subscribeByUrl(bad, { event_types: ["failing"], ...noRetries });
  await tenant.ok("POST", `${tenant.E}/runs/${randomUUID()}/transitions`, { status: "running" });
  await tenant.ok("POST", `${tenant.E}/activations`, { version_id: (await publish(tenant, "1.0.0")).id });
  await tenant.emit("failing");
  await tenant.until({ status: "incident" });
  await tenant.until({ status: "delivered" }, 3);
  await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["*"] });
  const portal = await tenant.member(["operator"], { project: "default" });

  const other = await subscribedEnvironment(tenant, "other", "live", inbox, [
    "*",
    "weave.destination.paused",
    "weave.destination.parked",
  ]);
  await tenant.ok("PUT", `${tenant.T}/operational-events`, {
    scope: { project: "other", environment: "live" },
  });
  await tenant.ok("POST", `${other}/events`, { type: "kept", data: 1 });
  await tenant.emitMany(4500, "bulk");
  await held.received();

  expect(await tenant.ok("DELETE", tenant.P)).toMatchObject({ id: tenant.project_id, name: "default" });
  const [{ leased }] = await weave.db.sql(
    "select count(leased_at)::integer as leased from weave.queue where tenant_id = $1",
    [tenant.tenant_id],
  );
  const mayHaveStarted = Math.max(leased, held.requests.length);
  held.release();
  await eventually(() => weave.dispatcher.output().includes("purged a deleted scope"));
  expect(held.requests.length).toBeLessThanOrEqual(mayHaveStarted);
  await purged("environment_id", tenant.environment_id);
  await purged("project_id", tenant.project_id);
  expect(
    await weave.dispatcher.metric('weave_housekeeping_removed_total{task="purge",record="events"}'),
  ).toBe(4504);
  expect(weave.dispatcher.output()).not.toContain('"level":"error"');

  expect((await tenant.ok("GET", `${other}/deliveries`)).items).toMatchObject([
    { event_type: "kept", status: "delivered" },
  ]);
  expect((await tenant.ok("GET", `${tenant.T}/projects`)).items).toMatchObject([{ name: "other" }]);
  expect(await auditOf(tenant, "project.delete")).toMatchObject([
    { resource_id: tenant.project_id, principal_id: tenant.principal_id, details: { name: "default" } },
  ]);
  expect((await tenant.request("GET", `${tenant.T}/identity`, undefined, portal.token)).status).toBe(401);
  expect((await tenant.request("GET", `${tenant.E}/deliveries`)).status).toBe(404);
  expect((await tenant.request("DELETE", tenant.P)).status).toBe(404);
  for (const scope of [tenant.scope, tenant.environment_id, tenant.scope.replace(/default$/, "new")]) {
    expect(await emitCreating(scope)).toBeNull();
  }
});

test("deleting an environment leaves its project's others, and their publications", async () => {
  const tenant = await weave.newTenant();
  const [gone, staying] = [await testReceiver(), await testReceiver()];
  await tenant.subscribeByUrl(gone, { event_types: ["definition.published"] });
  const sibling = await subscribedEnvironment(tenant, "default", "sibling", staying, [
    "definition.published",
  ]);
  await publish(tenant, "1.0.0");
  await Promise.all([gone.received(), staying.received()]);

  await tenant.ok("DELETE", tenant.E);
  await publish(tenant, "2.0.0");
  await staying.received(2);
  await purged("environment_id", tenant.environment_id);
  expect(gone.requests).toHaveLength(1);

  await eventually(
    async () => (await tenant.ok("GET", `${sibling}/deliveries?status=delivered`)).items.length === 2,
  );
  await tenant.ok("POST", `${sibling}/subscriptions/hook/replay`, { include_delivered: true });
  await staying.received(4);
  expect(await auditOf(tenant, "environment.delete")).toHaveLength(1);
  expect(await emitCreating(tenant.scope)).toBeNull();
});

describe.each(["project", "environment"])("the name of a deleted %s", (kind) => {
  const ways = {
    API: (tenant) => addEnvironment(tenant, "default"),
    async CLI(tenant) {
      const env = {
        ...explicitMode(weave.url, tenant),
        WEAVE_PROJECT_ID: "default",
        WEAVE_ENVIRONMENT_ID: "default",
      };
      for (const family of ["projects", "environments"]) {
        expect(await runWeave([family, "create", "default"], { env })).toMatchObject({ status: 0 });
      }
    },
    async import(tenant, { url }) {
      const entry = {
        project: "default",
        environment: "default",
        name: "hook",
        url,
        event_types: ["*"],
        secret,
      };
      const { results } = await tenant.ok("POST", `${tenant.T}/subscriptions/import`, {
        overwrite: true,
        subscriptions: [entry],
      });
      expect(results).toEqual([{ result: "created" }]);
    },
  };
  const secret = `whsec_${btoa("x".repeat(32))}`;

  test.each(Object.entries(ways))(
    "is created again by %s, empty, and safe from the purge",
    async (_, create) => {
      const old = await weave.newTenant();
      const [before, after] = [await testReceiver(), await testReceiver()];
      await old.subscribeByUrl(before, { name: "old" });
      await old.emit("first", 1, { idempotency_key: "k" });
      await before.received();
      const formerAdmin = await old.member(["tenant_admin"], { project: "default", environment: "default" });
      await old.ok("DELETE", kind === "project" ? old.P : old.E);

      await create(old, after);
      const named = old.at({ project_id: "default", environment_id: "default" });
      expect((await named.ok("GET", `${named.E}/events`)).items).toEqual([]);
      expect((await named.request("GET", `${named.E}/events`, undefined, formerAdmin.token)).status).toBe(
        401,
      );
      await named.subscribeByUrl(after, { name: "hook" });
      await named.emit("second", 2, { idempotency_key: "k" });
      expect(await emitCreating(old.scope)).not.toBeNull();
      expect(await emitCreating(old.environment_id)).toBeNull();

      await weave.db.sql("update weave.purges set due_at = now() where tenant_id = $1", [old.tenant_id]);
      await purged("environment_id", old.environment_id);
      await named.emit("third");
      await named.until({ status: "delivered" }, 3);
      expect([before.requests.length, after.requests.length]).toEqual([1, 3]);

      await named.ok("DELETE", kind === "project" ? named.P : named.E);
      expect(await emitCreating(old.scope)).toBeNull();
    },
  );
});

test("a transaction that emitted before the deletion and commits after the purge is purged too, unsent", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  await tenant.subscribeByUrl(receiver);
  const application = await openTransaction(weave.db);
  await application.query("select weave.emit($1, 'late', '1')", [tenant.scope]);
  await tenant.ok("DELETE", tenant.P);
  await purged("environment_id", tenant.environment_id);
  await application.query("commit");
  await purged("environment_id", tenant.environment_id);
  expect(receiver.requests).toEqual([]);
});

test("erasing an event ends its deliveries, lets its ordering key move on, and is audited", async () => {
  const tenant = await weave.newTenant();
  const fussy = await testReceiver(({ text }) => (text.includes("private") ? 500 : 204));
  const [good, held] = [await testReceiver(), await heldReceiver()];
  await tenant.subscribeByUrl(fussy, { name: "ordered", ordered: true, retry: { delays_seconds: [3600] } });
  await tenant.subscribeByUrl(good, { name: "good", event_types: ["personal"] });
  await tenant.subscribeByUrl(held, { name: "held", event_types: ["personal"] });
  const { id } = await tenant.emit("personal", "private", { ordering_key: "k" });
  await tenant.emit("next", "public", { ordering_key: "k" });
  await Promise.all([tenant.until({ status: "retry" }), held.received()]);
  const [delivered] = await tenant.until({ status: "delivered" });
  await eventually(async () => (await tenant.deliveries()).some(({ blocked_by }) => blocked_by));

  const erased = await tenant.ok("DELETE", `${tenant.E}/events/${id}`);
  const stood = Object.fromEntries(
    erased.deliveries.map((delivery) => [delivery.subscription_name, delivery.status]),
  );
  expect(stood).toEqual({ ordered: "retry", good: "delivered", held: "leased" });
  held.release();
  await tenant.until({ event_type: "next", status: "delivered" });

  expect((await tenant.request("GET", `${tenant.E}/events/${id}`)).status).toBe(404);
  expect((await tenant.request("POST", `${tenant.E}/deliveries/${delivered.id}/resend`)).status).toBe(404);
  expect(
    await tenant.ok("POST", `${tenant.E}/subscriptions/good/replay`, { include_delivered: true }),
  ).toMatchObject({ processed: 0 });
  expect(await rowsOf(weave.db, "tenant_id", tenant.tenant_id)).toMatchObject({
    events: 1,
    deliveries: 1,
    attempts: 1,
  });
  expect(fussy.requests.map(({ text }) => JSON.parse(text).data)).toEqual(["private", "public"]);
  const records = await auditOf(tenant, "event.erase");
  expect(records).toMatchObject([
    { resource_id: id, details: { type: "personal", deliveries: erased.deliveries } },
  ]);
  expect(JSON.stringify(records)).not.toContain("private");
});

test("only an administrator of the scope deletes or erases", async () => {
  const [tenant, stranger] = [await weave.newTenant(), await weave.newTenant()];
  const { id } = await tenant.emit();
  const staff = await tenant.member(["operator", "deployer", "viewer", "publisher", "developer"]);
  const outsider = await stranger.member(["tenant_admin"]);
  const local = await tenant.member(["tenant_admin"], { project: "default", environment: "default" });
  for (const path of [tenant.P, tenant.E, `${tenant.E}/events/${id}`]) {
    for (const { token } of [staff, outsider]) {
      expect((await tenant.request("DELETE", path, undefined, token)).status).toBe(403);
    }
  }
  expect((await tenant.request("DELETE", tenant.P, undefined, local.token)).status).toBe(403);
  const sibling = await subscribedEnvironment(tenant, "default", "sibling", await testReceiver());
  expect((await tenant.request("DELETE", `${sibling}/events/${id}`)).status).toBe(404);
  expect((await tenant.request("GET", `${tenant.E}/events/${id}`)).status).toBe(200);
});

test("the CLI deletes only a scope that is named on its command line", async () => {
  const tenant = await weave.newTenant();
  const env = explicitMode(weave.url, tenant);
  const cli = (line) => runWeave(line.split(" "), { env });
  expect(await cli("projects delete")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--project"),
  });
  const { id } = await tenant.emit();
  for (const [line, printed] of [
    [`events erase ${id}`, id],
    ["environments delete --environment default", tenant.environment_id],
    ["projects delete --project default", tenant.project_id],
  ]) {
    expect(await cli(line)).toMatchObject({ status: 0, stdout: expect.stringContaining(printed) });
  }
});
