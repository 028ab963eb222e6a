import { createHmac } from "node:crypto";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { handleSecret, startInstallation, startReceiver } from "../harness/index.ts";
import { openWorkspace } from "./terminal.ts";

// One test for each row of the first table in docs/troubleshooting.md.
const installation = await startInstallation({ env: { WEAVE_DISPATCH_POLL_MS: "100" } });
afterAll(() => installation.stop());

async function workspace(handler?) {
  const receiver = await startReceiver(handler);
  onTestFinished(receiver.stop);
  return { receiver, ...(await openWorkspace(installation, onTestFinished)) };
}

const retryAtOnce = { retry: { delays_seconds: [0] } };

test("save fails with WV-DELIVERY-CONFIG for each of its causes", async () => {
  const { tenant, cli, receiver } = await workspace();
  const save = (connection, slot = "token") =>
    cli.run(
      `subscriptions save --name a --path /a --event-types * --connection-revision-id ${connection.id} --signing-slot ${slot}`,
    );
  const good = await tenant.connect(receiver);
  const refusals = [
    await save(
      await tenant.connect(receiver, { config: { baseUrl: receiver.url, auth: "none" }, secretRef: {} }),
    ),
    await save(good, "other"),
    await save(await tenant.connect(receiver, { allowed_destinations: ["http://127.0.0.1:1"] })),
  ];
  for (const refusal of refusals) {
    expect(refusal).toMatchObject({ status: 1, stderr: expect.stringContaining("WV-DELIVERY-CONFIG") });
  }
  expect((await save(good)).status).toBe(0);
});

test("no delivery appears for an earlier event or another type, or to someone who may not read it", async () => {
  const { tenant, cli, receiver } = await workspace();
  await tenant.emit("order.paid");
  await tenant.subscribe(receiver, { event_types: ["order.paid"] });
  await tenant.emit("order.shipped");
  expect((await cli.json("deliveries list")).items).toEqual([]);

  await tenant.emit("order.paid");
  expect((await cli.json("deliveries list")).items).toHaveLength(1);
  const { token } = await tenant.member(["deployer"]);
  const env = { WEAVE_ACCESS_TOKEN: token };
  for (const command of [
    "deliveries list",
    `subscriptions save --name runs --url ${receiver.url} --event-types run.transition`,
  ]) {
    expect(await cli.run(command, [], { env })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("WV-FORBIDDEN"),
    });
  }
});

test("deliveries stay pending until a dispatcher runs", async () => {
  const { tenant, cli, receiver } = await workspace();
  await installation.dispatcher.stop();
  await tenant.subscribe(receiver);
  await tenant.emit();
  expect((await cli.json("deliveries list")).items).toMatchObject([{ status: "pending", attempts: 0 }]);
  await installation.startDispatcher();
  await tenant.until({ status: "delivered" });
});

test("status retry follows a status that is not a configured success, and hastening ends its wait", async () => {
  const { tenant, cli, receiver } = await workspace(() => 201);
  await tenant.subscribe(receiver, { retry: { delays_seconds: [600] } });
  await tenant.emit();
  const [{ id }] = await tenant.until({ status: "retry" });
  expect((await cli.run(`deliveries history ${id}`)).stdout).toMatch(/^1 +RECEIVER_FAILURE +201 /m);
  expect((await cli.run("deliveries retry-all")).stderr).toContain("use hasten-all");
  receiver.handler = () => 204;
  expect((await cli.run(`deliveries hasten ${id}`)).stderr).toContain("It will be sent now");
  await tenant.until({ status: "delivered" });
});

test("bulk commands say in sentences what they did, and what they skipped", async () => {
  const { tenant, cli, receiver } = await workspace(() => 500);
  const { name } = await tenant.subscribe(receiver, { retry: { delays_seconds: [600] } });
  await tenant.emit();
  await tenant.until({ status: "retry" });
  const said = async (command) => (await cli.run(command)).stdout.trimEnd();
  expect(await said("deliveries retry-all")).toBe("Retried 0 deliveries.");
  expect(await said("deliveries close-all --include-waiting --dry-run")).toBe("Would close 1 delivery.");
  expect(await said("events erase-all --tag user:7")).toBe("Erased 0 events.");
  receiver.handler = () => 204;
  expect(await said("deliveries hasten-all")).toBe("Hastened 1 delivery.");
  await tenant.until({ status: "delivered" });
  expect(await said(`subscriptions replay ${name}`)).toBe(
    "Replayed 0 events.\nSkipped 1: already delivered.",
  );
});

test("an incident from spent attempts is mended by a retry, and one from a revoked binding is not", async () => {
  const { tenant, cli, receiver } = await workspace(() => 500);
  const subscription = await tenant.subscribe(receiver, retryAtOnce);
  await tenant.emit();
  const [spent] = await tenant.until({ status: "incident" });
  expect(await cli.json(`deliveries read ${spent.id}`)).toMatchObject({
    code: "RECEIVER_FAILURE",
    attempts: 2,
  });
  receiver.handler = () => 204;
  await cli.json(`deliveries retry ${spent.id}`);
  await tenant.until({ status: "delivered" });

  await cli.json(`source-bindings revoke ${subscription.binding_id}`);
  await tenant.emit();
  const [revoked] = await tenant.until({ status: "incident", code: "AUTHORITY_REVOKED" });
  expect(await cli.run(`deliveries retry ${revoked.id}`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("WV-CONNECTION"),
  });
  expect((await cli.run("deliveries retry-all")).stderr).toContain("weave subscriptions replay");
});

test("the receiver sees an event twice when its acknowledgment is lost", async () => {
  const { tenant, receiver } = await workspace((_, response) => {
    receiver.handler = () => 204;
    response.destroy();
  });
  await tenant.subscribe(receiver, retryAtOnce);
  const event = await tenant.emit();
  await tenant.until({ status: "delivered" });
  expect(receiver.requests.map(({ text }) => JSON.parse(text).eventId)).toEqual([event.id, event.id]);
});

test("the receiver rejects the signature until it verifies the raw bytes", async () => {
  const verifying = (bytesOf) => (request) => {
    const hmac = createHmac("sha256", handleSecret).update(`${request.headers["x-weave-timestamp"]}.`);
    return request.headers["x-weave-signature"] === hmac.update(bytesOf(request)).digest("hex") ? 204 : 401;
  };
  const { tenant, cli, receiver } = await workspace(
    verifying(({ text }) => JSON.stringify(JSON.parse(text))),
  );
  await tenant.subscribe(receiver, retryAtOnce);
  await cli.json('events emit order.paid --data {"total":1.0}');
  const [{ id }] = await tenant.until({ status: "incident" });

  receiver.handler = verifying(({ body }) => body);
  await cli.json(`deliveries retry ${id}`);
  await tenant.until({ status: "delivered" });
  const history = await cli.json(`deliveries history ${id}`);
  expect(history.items.map(({ http_status }) => http_status)).toEqual([401, 401, 204]);
});
