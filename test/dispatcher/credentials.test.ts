import { execFileSync } from "node:child_process";
import { constants, mkdtempSync, rmSync } from "node:fs";
import { open, rename, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { eventually, handleSecret, startInstallation, startReceiver } from "../harness/index.ts";

const root = mkdtempSync(path.join(tmpdir(), "weave-secrets-"));
const files = ["rotating", "absent", ...Array.from({ length: 10 }, (_, n) => `pipe-${n}`)];
const pipes = files.slice(2);
let weave;

beforeAll(async () => {
  execFileSync("mkfifo", pipes, { cwd: root });
  weave = await startInstallation({
    env: { WEAVE_SECRET_ROOT: root, WEAVE_DISPATCH_CREDENTIAL_MS: "2500", WEAVE_DISPATCH_POLL_MS: "100" },
    secretGrants: files.map((name) => ({ handle: name, provider: "file", locator: name })),
  });
});
afterAll(async () => {
  await weave.stop();
  rmSync(root, { recursive: true });
});

async function setUp() {
  const tenant = await weave.newTenant();
  const receiver = await startReceiver();
  onTestFinished(receiver.stop);
  const subscribe = async (token, overrides = {}, ownerToken?) => {
    const { id } = await tenant.connect(receiver, { secretRef: { token } });
    return tenant.subscribe(receiver, { connection_revision_id: id, ...overrides }, ownerToken);
  };
  return { tenant, receiver, subscribe };
}

/** Reading a named pipe blocks until it is written to. Resolves once the dispatcher is reading; call the result to answer. */
async function whileResolving(name) {
  const pipe = await eventually(() => open(path.join(root, name), constants.O_WRONLY | constants.O_NONBLOCK));
  return async () => {
    await pipe.write(handleSecret);
    await pipe.close();
  };
}

test("a rotated file is used by the next attempt, which records its version", async () => {
  const { tenant, receiver, subscribe } = await setUp();
  const rotate = async (value) => {
    await writeFile(path.join(root, "next"), `${value}\n`);
    await rename(path.join(root, "next"), path.join(root, "rotating"));
  };
  await rotate("first-secret-0123456789");
  await subscribe("rotating", { retry: { delays_seconds: [0] } });
  receiver.handler = () =>
    receiver.requests.length === 1 ? rotate("second-secret-0123456789").then(() => 401) : 204;
  await tenant.emit();

  const [first, second] = await tenant.attempts((await tenant.until({ status: "delivered" }))[0]);
  expect(receiver.requests.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer first-secret-0123456789",
    "Bearer second-secret-0123456789",
  ]);
  expect(first.provider_version).toEqual(expect.any(String));
  expect(second.provider_version).not.toBe(first.provider_version);
  expect(weave.dispatcher.output()).not.toContain("secret-0123456789");
});

test("a secret that cannot be read fails the attempt, and nothing is sent", async () => {
  const { tenant, receiver, subscribe } = await setUp();
  await subscribe("absent", { retry: { delays_seconds: [] } });
  await tenant.emit();
  const [incident] = await tenant.until({ status: "incident" });
  expect(await tenant.attempts(incident)).toMatchObject([
    { outcome: "DELIVERY_FAILED", reason: "credential" },
  ]);
  expect(receiver.connections).toBe(0);
});

test.each([
  ["nothing", "ACK", () => {}],
  [
    "the binding",
    "AUTHORITY_REVOKED",
    (tenant, { binding_id }) =>
      tenant.ok("POST", `${tenant.E}/connection-source-bindings/${binding_id}/revoke`),
  ],
  [
    "the owner's grant",
    "AUTHORITY_REVOKED",
    (tenant, _, owner) => tenant.ok("POST", `${tenant.T}/grants/${owner.grants[0].id}/revoke`),
  ],
])("revoking %s while a credential is being resolved ends in %s", async (_, code, revoke) => {
  const { tenant, receiver, subscribe } = await setUp();
  const owner = await tenant.member(["viewer", "deployer", "tenant_admin"]);
  const pipe = pipes.pop();
  const subscription = await subscribe(pipe, {}, owner.token);
  await tenant.emit();
  const answer = await whileResolving(pipe);
  await revoke(tenant, subscription, owner);
  await answer();

  expect(await tenant.until({ status: code === "ACK" ? "delivered" : "incident" })).toMatchObject([
    { code, attempts: 1 },
  ]);
  expect(receiver.requests).toHaveLength(code === "ACK" ? 1 : 0);
});

test("a lease that expires while a credential is being resolved sends nothing", async () => {
  const { tenant, receiver, subscribe } = await setUp();
  const pipe = pipes.pop();
  await subscribe(pipe, { retry: { delays_seconds: [] } });
  await tenant.emit();
  const answer = await whileResolving(pipe);
  await weave.db.sql("update weave.queue set due = now() where tenant_id = $1", [tenant.tenant_id]);
  await answer();

  expect(await tenant.until({ status: "incident" })).toMatchObject([{ code: "DELIVERY_EXHAUSTED" }]);
  await eventually(async () => (await weave.dispatcher.metric("weave_send_slots_in_use")) === 0);
  expect(receiver.connections).toBe(0);
});

test("four stuck providers keep their slots; a fifth delivery waits unspent, and other handles are not held up", async () => {
  const { tenant, receiver, subscribe } = await setUp();
  const stuck = pipes.splice(0, 4);
  for (const pipe of stuck)
    await subscribe(pipe, { event_types: ["first.wave"], retry: { delays_seconds: [] } });
  await tenant.subscribe(receiver, { event_types: ["first.wave"], path: "/from-env" });
  const fifth = await subscribe("rotating", { event_types: ["second.wave"], path: "/from-file" });
  await tenant.emit("first.wave");
  const answers = await Promise.all(stuck.map(whileResolving));
  await tenant.until({ status: "delivered" });
  expect(await tenant.deliveries({ status: "leased" })).toHaveLength(4);

  await tenant.emit("second.wave");
  await tenant.until({ status: "incident" }, 4);
  expect(await weave.dispatcher.metric("weave_credential_slots_in_use")).toBe(4);
  expect(await tenant.deliveries({ subscription_id: fifth.id })).toMatchObject([{ attempts: 0 }]);

  await Promise.all(answers.map((answer) => answer()));
  expect(await tenant.until({ status: "delivered", subscription_id: fifth.id })).toMatchObject([
    { attempts: 1 },
  ]);
  // The late answers authorized nothing.
  expect(receiver.requests.map(({ url }) => url)).toEqual(["/from-env", "/from-file"]);
});
