import { expect, test } from "vitest";
import { createAuthority } from "../harness/certificates.ts";
import { eventually } from "../harness/index.ts";
import { expectProblem, noRetries, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { edit, failedAttempts, nextRequest, save, testOAuth2Server, tlsOf, tlsReceiver } from "./fixtures.ts";

// Every server here is on 127.0.0.1, and the rest of loopback is closed.
const weave = sharedInstallation({ env: { WEAVE_URL_PRIVATE_NETWORKS: '["127.0.0.1/32"]' } });

async function guardedReceiver(more = {}) {
  const [tenant, server] = [await weave.newTenant(), await testOAuth2Server()];
  const receiver = await testReceiver(server.guard);
  const auth = { ...server.auth, ...more };
  const saved = await tenant.subscribeByUrl(receiver, { name: "orders", auth, ...noRetries });
  return { tenant, server, receiver, saved };
}

const logged = (text) => eventually(() => expect(weave.dispatcher.output()).toContain(text));

test("a burst costs one token, and its revocation one more, with no failed attempt", async () => {
  const { tenant, server } = await guardedReceiver();
  await tenant.emitMany(30);
  await tenant.until({ status: "delivered" }, 30);
  expect(server.grants).toHaveLength(1);

  await server.revokeAll();
  await tenant.emitMany(30);
  const delivered = await tenant.until({ status: "delivered" }, 60);
  expect(delivered.map(({ attempts }) => attempts)).toEqual(Array(60).fill(1));
  expect(server.grants).toHaveLength(2);
  for (const { token } of server.grants) expect(weave.dispatcher.output()).not.toContain(token);
});

test("the secret can go in the form, with a scope and an audience", async () => {
  const options = {
    client_id: "form",
    client_auth_method: "client_secret_post",
    scope: "hooks.read hooks.write",
    audience: "orders",
  };
  const { tenant, server, saved } = await guardedReceiver(options);
  expect(saved.auth).toEqual({ type: "oauth2", token_url: server.auth.token_url, ...options });
  await tenant.emit();
  await tenant.until({ status: "delivered" });
  expect(server.grants[0].form).toMatchObject({ scope: options.scope, audience: "orders" });
  expect(server.grants[0].headers).not.toHaveProperty("authorization");
});

test("a receiver that refuses the new token too fails the attempt, after two requests", async () => {
  const { tenant, server, receiver } = await guardedReceiver();
  receiver.handler = () => 401;
  await tenant.emit();
  expect(await failedAttempts(tenant)).toMatchObject([{ outcome: "RECEIVER_FAILURE", http_status: 401 }]);
  expect(receiver.requests.map(({ headers }) => headers.authorization)).toEqual(
    [0, 1].map((n) => `Bearer ${server.grants[n].token}`),
  );
});

test("a wrong client secret sends nothing, logs why, and is fixed by an edit", async () => {
  const { tenant, server, receiver } = await guardedReceiver({ client_secret: "hunter2" });
  await tenant.emit();
  expect(await failedAttempts(tenant)).toMatchObject([{ outcome: "DELIVERY_FAILED", reason: "token" }]);
  expect(receiver.connections).toBe(0);
  await logged("the token URL returned 401, invalid_client");
  expect(weave.dispatcher.output()).not.toContain("hunter2");

  await edit(tenant, "orders", { auth: server.auth });
  await tenant.emit();
  await tenant.until({ status: "delivered" });
});

test("a token belongs to one subscription, and to the credentials that it was issued for", async () => {
  const { tenant, server, receiver, saved } = await guardedReceiver();
  const other = await weave.newTenant();
  await other.subscribeByUrl(receiver, { name: "orders", auth: server.auth });
  const tokenOf = async (sender) => (await nextRequest(sender, receiver)).headers.authorization;
  const first = await tokenOf(tenant);
  expect(await tokenOf(other)).not.toBe(first);

  await edit(tenant, "orders", { timeout_seconds: 9 });
  expect(await tokenOf(tenant)).toBe(first);
  await edit(tenant, "orders", { auth: { ...saved.auth, scope: "hooks.write" } });
  expect(await tokenOf(tenant)).not.toBe(first);
  expect(server.grants.at(-1).form.scope).toBe("hooks.write");
});

test("neither the secret nor its tokens follow an edit to another server", async () => {
  const { tenant, saved } = await guardedReceiver();
  const { url } = await testReceiver();
  for (const change of [{ url }, { auth: { ...saved.auth, token_url: url } }])
    expectProblem(await edit(tenant, "orders", change), 422, "WV-VALIDATION", "/auth/client_secret");
  const asBasic = await edit(tenant, "orders", { auth: { type: "basic", username: "header" } });
  expectProblem(asBasic, 422, "WV-VALIDATION", "/auth/password");
});

test("a token URL's redirect is not followed, and one that hangs fails in the subscription's time", async () => {
  const target = await testReceiver();
  const redirecting = await testReceiver((_request, response) =>
    response.writeHead(307, { location: target.url }).end(),
  );
  const hanging = await testReceiver(() => new Promise(() => {}));
  for (const { url } of [redirecting, hanging]) {
    const tenant = await weave.newTenant();
    const auth = { type: "oauth2", token_url: url, client_id: "a", client_secret: "b" };
    await tenant.subscribeByUrl(target, { auth, timeout_seconds: 1, ...noRetries });
    await tenant.emit();
    expect(await failedAttempts(tenant)).toMatchObject([{ reason: "token" }]);
  }
  expect([redirecting.requests.length, hanging.requests.length, target.connections]).toEqual([1, 1, 0]);
});

test("the token URL is trusted through the subscription's authority, and gets its client certificate", async () => {
  const authority = createAuthority();
  const [tenant, receiver] = [await weave.newTenant(), await tlsReceiver(authority)];
  const server = await testOAuth2Server({
    tls: { ...authority.issue("127.0.0.1"), ca: authority.cert, requestCert: true },
  });
  const tls = { ...tlsOf(authority.issue("weave")), certificate_authority: authority.cert };
  await tenant.subscribeByUrl(receiver, { auth: server.auth, tls });
  await tenant.emit();
  await tenant.until({ status: "delivered" });
  expect(receiver.requests).toMatchObject([
    { client: "weave", headers: { authorization: `Bearer ${server.grants[0].token}` } },
  ]);
});

test.each([
  ["login.example.com/token", "http or https URL"],
  ["https://me:pw@127.0.0.1/token", "user name or password"],
  ["https://127.0.0.2/token", "WEAVE_URL_PRIVATE_NETWORKS"],
])("the token URL %s is refused when saved", async (token_url, cause) => {
  const refusal = await save(weave, {
    auth: { type: "oauth2", token_url, client_id: "a", client_secret: "b" },
  });
  expectProblem(refusal, 422, "WV-VALIDATION", "/auth/token_url");
  expect(refusal.body.message).toContain(cause);
});
