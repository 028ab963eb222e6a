// Credentials under an operator's hands: the command line, master keys and the address guard.
import { randomBytes } from "node:crypto";
import { createClient } from "@weave-outbox/sdk";
import { expect, onTestFinished, test } from "vitest";
import { openWorkspace } from "../cli/terminal.ts";
import { createAuthority } from "../harness/certificates.ts";
import { eventually, runWeave, startInstallation, startReceiver } from "../harness/index.ts";
import { expectProblem, noRetries, testReceiver } from "../harness/scenario.ts";
import { basic, edit, failedAttempts, testOAuth2Server, tlsOf, tlsReceiver } from "./fixtures.ts";

const authority = createAuthority();
const client = authority.issue("weave");
const newKey = randomBytes(32).toString("base64");

async function installation(options) {
  const weave = await startInstallation(options);
  onTestFinished(weave.stop);
  return weave;
}

test("the command line takes credentials from files, changes one, and removes them", async () => {
  const { tenant, cli } = await openWorkspace(await installation({}), onTestFinished);
  const [receiver, server] = [await tlsReceiver(authority), await testOAuth2Server()];
  const files = {
    password: "pass word ",
    secret: server.auth.client_secret,
    crt: client.cert,
    key: client.key,
    ca: authority.cert,
  };
  for (const [name, text] of Object.entries(files))
    cli.save(name, `\ufeff${text}\n`.replaceAll("\n", "\r\n"));
  const delivered = async (count) => {
    await tenant.emit();
    await tenant.until({ status: "delivered" }, count);
    return receiver.requests.at(-1);
  };

  const saved = await cli.json(
    `subscriptions save --name orders --url ${receiver.url} --event-types * --signing ed25519 --auth Basic --username weave ` +
      "--password-file password --client-certificate crt --client-key key --certificate-authority ca",
  );
  expect(saved.public_key).toMatch(/^whpk_/);
  expect(await delivered(1)).toMatchObject({
    client: "weave",
    headers: { authorization: basic("weave", "pass word ") },
  });
  await cli.json("subscriptions update orders --password-file -", [], { stdin: "second\n" });
  expect((await delivered(2)).headers.authorization).toBe(basic("weave", "second"));
  await cli.json(
    `subscriptions update orders --auth oauth2 --token-url ${server.auth.token_url} --client-id header ` +
      "--client-secret-file secret --oauth-scope hooks.write",
  );
  expect((await delivered(3)).headers.authorization).toBe(`Bearer ${server.grants[0].token}`);

  cli.save("client.p12", Buffer.of(0x30, 0x82, 0xff));
  expect((await cli.run("subscriptions update orders --client-key client.p12")).stderr).toContain(
    "Convert it to PEM",
  );
  expect(await cli.json("subscriptions update orders --reset auth tls")).toMatchObject({
    auth: null,
    tls: null,
  });
});

async function waitingDelivery() {
  const [weave, receiver] = [await installation({ dispatcher: false }), await tlsReceiver(authority)];
  const sdk = createClient({
    baseUrl: weave.url,
    token: weave.token,
    tenant: weave.tenant_id,
    project: weave.project_id,
    environment: weave.environment_id,
  });
  const credentials = {
    auth: { type: "basic", username: "weave", password: "hunter2" },
    tls: { ...tlsOf(client), certificate_authority: authority.cert },
  };
  await sdk.saveSubscription({
    name: "orders",
    url: receiver.url,
    event_types: ["*"],
    signing: "ed25519",
    ...credentials,
  });
  await weave.emit();
  const keys = (args, WEAVE_MASTER_KEY) =>
    runWeave(["keys", ...args], { env: { ...weave.settings, WEAVE_MASTER_KEY } });
  const arrival = { client: "weave", headers: { authorization: basic("weave", "hunter2") } };
  return { weave, receiver, credentials, keys, arrival };
}

test("a rewrap moves them all to the new master key", async () => {
  const { weave, receiver, keys, arrival } = await waitingDelivery();
  expect((await keys(["rewrap"], `${newKey},${weave.settings.WEAVE_MASTER_KEY}`)).stdout).toContain(
    "Moved 3 secrets",
  );
  await weave.startDispatcher({ WEAVE_MASTER_KEY: newKey });
  await weave.until({ status: "delivered" });
  expect(receiver.requests).toMatchObject([arrival]);
});

test("once they are lost with a master key, nothing is sent until they are given again", async () => {
  const { weave, receiver, credentials, keys, arrival } = await waitingDelivery();
  const [{ key_id }] = await weave.db.sql("select key_id from weave.stored_secrets");
  expect((await keys(["forget", key_id], newKey)).stdout).toContain("orders  lost: auth, signing, tls");
  const path = `${weave.E}/subscriptions/orders`;
  expect((await weave.ok("POST", `${path}/secret/rotate`, {})).secret).toMatch(/^whpk_/);
  await weave.ok("POST", `${path}/resume`);
  await weave.startDispatcher();
  const [delivery] = await weave.until({ status: "retry" });
  expect((await weave.attempts(delivery))[0]).toMatchObject({ reason: "credential" });

  expectProblem(await edit(weave, "orders", { timeout_seconds: 9 }), 422, "WV-VALIDATION", "/auth");
  await edit(weave, "orders", credentials);
  await weave.until({ status: "delivered" });
  expect(receiver.requests).toMatchObject([arrival]);
});

test("a token URL is checked against the address policy at each request", async () => {
  const weave = await installation({ dispatcher: false });
  const dispatcher = await weave.startDispatcher({ WEAVE_URL_PRIVATE_NETWORKS: '["127.0.0.2/32"]' });
  const [receiver, closed] = [await startReceiver(undefined, { host: "127.0.0.2" }), await testReceiver()];
  onTestFinished(receiver.stop);
  const auth = {
    type: "oauth2",
    token_url: `http://localhost:${closed.port}/token`,
    client_id: "a",
    client_secret: "b",
  };
  await weave.subscribeByUrl(receiver, { auth, ...noRetries });
  await weave.emit();
  expect(await failedAttempts(weave)).toMatchObject([{ reason: "token" }]);
  await eventually(() =>
    expect(dispatcher.output()).toContain("the request to the token URL failed: blocked"),
  );
  expect([closed.connections, receiver.connections]).toEqual([0, 0]);
});
