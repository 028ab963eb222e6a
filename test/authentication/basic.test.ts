import { expect, test } from "vitest";
import { expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { storedText } from "../harness/stored-text.ts";
import { basic, edit, nextRequest, save } from "./fixtures.ts";

const weave = sharedInstallation();
const auth = { type: "basic", username: "weave", password: " pä55: wörd " };
const header = basic(auth.username, auth.password);

test("a password is sent, never shown, kept when left out, and removed by null", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const saved = await tenant.subscribeByUrl(receiver, { name: "orders", auth });
  expect(saved.auth).toEqual({ type: "basic", username: "weave" });
  expect((await nextRequest(tenant, receiver)).headers.authorization).toBe(header);

  await tenant.subscribeByUrl(receiver, { name: "orders" });
  expect((await edit(tenant, "orders", { auth: saved.auth })).body.revision).toBe(2);
  await edit(tenant, "orders", { url: `${receiver.url}/other` });
  expect(await nextRequest(tenant, receiver)).toMatchObject({
    url: "/other",
    headers: { authorization: header },
  });

  expect((await edit(tenant, "orders", { auth: null })).body).toMatchObject({
    auth: null,
    changes: ["auth"],
  });
  expect((await nextRequest(tenant, receiver)).headers).not.toHaveProperty("authorization");
  const stored = "select purpose from weave.stored_secrets where tenant_id = $1";
  expect(await weave.db.sql(stored, [tenant.tenant_id])).toEqual([{ purpose: "signing" }]);
});

test.each([
  ["weave:hunter2", "weave", "hunter2", "weave"],
  ["a%40b.example:hunter2%2F%C3%A9:@+%", "a@b.example", "hunter2/é:@+%", "a@b.example"],
  [":hunter2", "", "hunter2", ""],
  ["hunter2", "hunter2", "", null],
])(
  "%s@ in a URL becomes Basic authentication, and is nowhere in clear",
  async (login, username, password, shown) => {
    const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
    const saved = await save(tenant, { url: `http://${login}@127.0.0.1:${receiver.port}/hook?a=b@c` });
    expect(saved.body).toMatchObject({
      url: `${receiver.url}/hook?a=b@c`,
      auth: { type: "basic", username: shown },
    });
    expect((await nextRequest(tenant, receiver)).headers.authorization).toBe(basic(username, password));
    await tenant.until({ status: "delivered" });

    const everything = await storedText(weave.db);
    expect(everything).toContain(receiver.url);
    expect(everything + saved.text + weave.api.output() + weave.dispatcher.output()).not.toContain("hunter2");
  },
);

test("an edit and an import take a password from a URL too, and importing it again changes nothing", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const at = (password) => `http://weave:${password}@127.0.0.1:${receiver.port}/hook`;
  const line = {
    project: "default",
    environment: "default",
    name: "orders",
    event_types: ["*"],
    url: at("first"),
  };
  const importLine = () => tenant.ok("POST", `${tenant.T}/subscriptions/import`, { subscriptions: [line] });
  expect([await importLine(), await importLine()].map(({ results }) => results)).toEqual([
    [{ result: "created" }],
    [{ result: "unchanged" }],
  ]);
  expect((await nextRequest(tenant, receiver)).headers.authorization).toBe(basic("weave", "first"));
  expect((await edit(tenant, "orders", { url: at("second") })).body.changes).toEqual(["auth"]);
  expect((await nextRequest(tenant, receiver)).headers.authorization).toBe(basic("weave", "second"));
});

test("a stored password does not follow the URL to another origin", async () => {
  const [tenant, receiver, other] = [await weave.newTenant(), await testReceiver(), await testReceiver()];
  const { auth: shown } = await tenant.subscribeByUrl(receiver, { name: "orders", auth });
  const { url } = other;
  for (const refusal of [
    await save(tenant, { url }),
    await edit(tenant, "orders", { url }),
    await edit(tenant, "orders", { url, auth: shown }),
  ]) {
    expectProblem(refusal, 422, "WV-VALIDATION", "/auth/password");
    expect(refusal.body.message).toContain("Give it again");
  }
  await edit(tenant, "orders", { url, auth: { ...auth, password: "their own" } });
  expect((await nextRequest(tenant, other)).headers.authorization).toBe(basic("weave", "their own"));
});

test("nor does it come back after a spell on a reviewed connection", async () => {
  const [tenant, receiver, other] = [await weave.newTenant(), await testReceiver(), await testReceiver()];
  await tenant.subscribeByUrl(receiver, { name: "orders", auth });
  expect(await tenant.subscribe(other, { name: "orders" })).toMatchObject({ auth: null, signing: "hmac" });
  expectProblem(
    await save(tenant, { url: other.url, auth: { type: "basic", username: "weave" } }),
    422,
    "WV-VALIDATION",
    "/auth/password",
  );
  await tenant.subscribeByUrl(other, { name: "orders" });
  expect((await nextRequest(tenant, other)).headers).not.toHaveProperty("authorization");
});

test("a delivery that was refused goes with the corrected password", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(({ headers }) => (headers.authorization === header ? 204 : 401));
  const retry = { initial_seconds: 3_600 };
  await tenant.subscribeByUrl(receiver, { name: "orders", retry, auth: { ...auth, password: "wrong" } });
  await tenant.emit();
  await tenant.until({ status: "retry" });
  await edit(tenant, "orders", { auth });
  expect(await tenant.until({ status: "delivered" })).toMatchObject([{ attempts: 2 }]);
});

test.each([
  [{ auth: { type: "digest" } }, "/auth/type", "basic or oauth2"],
  [{ auth: { ...auth, username: "a:b" } }, "/auth/username", "colon"],
  [{ auth: { ...auth, password: "hunter2\r\n" } }, "/auth/password", "control characters"],
  [{ auth: { type: "basic", username: "weave" } }, "/auth/password", "needs a password"],
  [{ auth, format: "weave" }, "/auth", "Authorization"],
  [{ auth, headers: { authorization: "Key 1" } }, "/auth", "Authorization"],
  [{ auth, url: "https://me:hunter2@127.0.0.1/" }, "/url", "only one"],
  [{ url: "https://me:hunter2%0A@127.0.0.1/" }, "/url", "control characters"],
  [{ url: "https://me:hunter2%E9@127.0.0.1/" }, "/url", "UTF-8"],
])("%j is refused with the cause", async (request, path, cause) => {
  const refusal = await save(weave, request);
  expectProblem(refusal, 422, "WV-VALIDATION", path);
  expect(refusal.body.message).toContain(cause);
  expect(refusal.text).not.toContain("hunter2");
});
