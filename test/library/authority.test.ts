import { migrate } from "@weave-outbox/server";
import { expect, onTestFinished, test } from "vitest";
import { runOnce } from "../harness/index.ts";
import { testReceiver } from "../harness/scenario.ts";
import { scope, scopePath, serve, sharedDatabase, tokenWith } from "./fixtures.ts";

const db = sharedDatabase();

test("one login migrates, subscribes, emits and delivers, and the audit trail says that the application acted", async () => {
  const [{ client }, receiver] = [await db.start(), await testReceiver()];
  await client.saveSubscription({ name: "first", url: receiver.url, event_types: ["order.paid"] });
  await db.sql("select weave.emit($1, 'order.paid', '{\"id\": 1}'::json)", [scope]);
  expect((await receiver.received())[0].text).toContain("order.paid");
  expect((await client.listAudit()).items).toContainEqual(
    expect.objectContaining({
      actor: "application",
      principal_name: "application",
      action: expect.stringMatching(/^subscription/),
    }),
  );
});

test("the client reaches its own tenant and no other, and row-level security binds the owner's login", async () => {
  await migrate({ databaseUrl: db.url, scope: "rival/shop/live" });
  const [ours, theirs] = [await db.start(), await db.start({ scope: "rival/shop/live" })];
  const { id } = await theirs.client.emitEvent({ type: "secret.kept", data: 1 });
  await expect(ours.client.with({ tenant: "rival" }).readEvent(id)).rejects.toMatchObject({ status: 403 });
  await expect(ours.client.createTenant({ name: "more" })).rejects.toMatchObject({ status: 403 });

  // Only a query that is subject to the policies can be changed by one.
  await db.sql(`create policy probe on weave.events as restrictive to weave_api_${db.name} using (false)`);
  await expect(theirs.client.readEvent(id)).rejects.toMatchObject({ status: 404 });
  await db.sql("drop policy probe on weave.events");
  expect(await theirs.client.readEvent(id)).toMatchObject({ type: "secret.kept" });
});

test("nothing that a network caller sends or manages gives it the application's authority", async () => {
  const weave = await db.start({ basePath: "/" });
  const origin = await serve(weave.handler);
  const { principal_id } = await weave.client.readIdentity();
  const [{ key, id: tokenId }] = await db.sql(
    "select convert_from(sha256, 'utf8') as key, id from weave.tokens where principal_id = $1",
    [principal_id],
  );
  for (const token of ["application", key, ""]) {
    const headers = { authorization: `Bearer ${token}`, "x-weave-own-call": token };
    expect((await fetch(`${origin}${scopePath}/events`, { headers })).status).toBe(401);
  }
  await expect(weave.client.with({ baseUrl: origin, fetch }).listEvents()).rejects.toMatchObject({
    status: 401,
  });

  const admin = weave.client.with({
    baseUrl: origin,
    fetch,
    token: await tokenWith(weave.client, "tenant_admin"),
  });
  const [{ id: grantId }] = await db.sql("select id from weave.grants where principal_id = $1", [
    principal_id,
  ]);
  for (const attempt of [
    () => admin.createToken({ principal_id }),
    () => admin.revokeToken(tokenId),
    () => admin.revokeGrant(grantId),
    () => admin.deactivatePrincipal(principal_id),
  ]) {
    await expect(attempt()).rejects.toMatchObject({ status: 404 });
  }
  const listed = [await admin.listPrincipals(), await admin.listGrants(), await admin.listTokens()];
  expect(JSON.stringify(listed)).not.toContain(principal_id);
});

test("given another token, the client acts as that token", async () => {
  const { client } = await db.start();
  const viewer = client.with({ token: await tokenWith(client, "viewer") });
  await expect(viewer.emitEvent({ type: "a.b", data: 1 })).rejects.toMatchObject({ status: 403 });
});

test("replicas that start at once share one principal, and a portal link outlives the replica that made it", async () => {
  await migrate({ databaseUrl: db.url, scope: "fresh/shop/live" });
  const replicas = await Promise.all(
    [1, 2, 3].map(() => db.start({ scope: "fresh/shop/live", basePath: "/hooks" })),
  );
  const identities = await Promise.all(replicas.map(({ client }) => client.readIdentity()));
  expect(new Set(identities.map(({ principal_id }) => principal_id)).size).toBe(1);

  const customer = { project: "customer-7", environment: "live" };
  const { token } = await replicas[0].client
    .with(customer)
    .createPortalLink({ event_types: ["a.b"], create_scope: true });
  await replicas[0].stop();
  expect((await replicas[1].client.with({ ...customer, token }).listSubscriptions()).items).toEqual([]);
});

test("a login that has only the API's and the dispatcher's roles is enough", async () => {
  await migrate({ databaseUrl: db.url, scope: "restricted/shop/live" });
  const username = `${db.name}_app`;
  await runOnce(
    db.adminUrl,
    `create role ${username} login password 'app' in role weave_api_${db.name}, weave_dispatcher_${db.name}`,
  );
  onTestFinished(() => runOnce(db.adminUrl, `drop role ${username}`));
  const databaseUrl = Object.assign(new URL(db.url), { username, password: "app" }).href;
  const [{ client }, receiver] = [
    await db.start({ databaseUrl, scope: "restricted/shop/live" }),
    await testReceiver(),
  ];
  await client.saveSubscription({ name: "first", url: receiver.url, event_types: ["*"] });
  await client.emitEvent({ type: "a.b", data: 1 });
  await receiver.received();
});
