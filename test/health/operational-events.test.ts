import { expect, test } from "vitest";
import { addEnvironment, noRetries, sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();

async function listening(...kinds) {
  const [tenant, operator] = [await weave.newTenant(), await testReceiver()];
  await tenant.ok("PUT", `${tenant.T}/operational-events`, {
    scope: { project: "default", environment: "default" },
  });
  await tenant.subscribeByUrl(operator, { event_types: kinds.map((kind) => `weave.destination.${kind}`) });
  const heard = async (count) => (await operator.received(count)).map(({ text }) => JSON.parse(text).data);
  return { tenant, customer: await addEnvironment(tenant, "live", "cus_42"), heard };
}

test("an operational event has the URL without its credentials, the last status and the metadata", async () => {
  const { customer, heard } = await listening("parked", "failing");
  const receiver = await testReceiver(() => 404);
  const metadata = { contact: "ops@example.com" };
  const url = `${receiver.url.replace("//", "//user:hunter2@")}/in?token=hunter2`;
  await customer.subscribeByUrl(receiver, { url, metadata, ...noRetries });
  await customer.emitMany(5);
  const events = await heard(2);
  const last_failure = { code: "RECEIVER_FAILURE", http_status: 404, reason: null, at: expect.any(String) };
  const expected = { project: "cus_42", url: `${receiver.url}/in`, metadata, last_failure };
  expect(events).toMatchObject([expected, expected]);
  expect(JSON.stringify(events)).not.toContain("hunter2");
});

test("it leaves out the path of a Slack webhook", async () => {
  const { customer, heard } = await listening("paused");
  const receiver = await testReceiver();
  const { id } = await customer.subscribeByUrl(receiver, { url: `${receiver.url}/hunter2`, format: "slack" });
  await customer.ok("POST", `${customer.E}/subscriptions/${id}/pause`);
  expect(await heard(1)).toMatchObject([{ url: `${receiver.url}/********` }]);
});

test("on a reviewed connection it has the whole address, and no failure if there was none", async () => {
  const { tenant, heard } = await listening("paused");
  const receiver = await testReceiver();
  const { id } = await tenant.subscribe(receiver);
  await tenant.ok("POST", `${tenant.E}/subscriptions/${id}/pause`);
  expect(await heard(1)).toMatchObject([{ url: `${receiver.url}/hook`, metadata: {}, last_failure: null }]);
});
