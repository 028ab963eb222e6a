import { verify } from "@weave-outbox/receiver";
import { HTTP } from "cloudevents";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { nextRequest } from "../authentication/fixtures.ts";
import { sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();

async function subscribed(settings) {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const saved = await tenant.subscribeByUrl(receiver, { name: "tool", ...settings });
  async function send(data) {
    const count = receiver.requests.length;
    const { id } = await tenant.ok("POST", `${tenant.E}/events`, `{"type":"order.paid","data":${data}}`);
    return { id, request: (await receiver.received(count + 1))[count] };
  }
  return { tenant, receiver, secret: saved.secret, send };
}

test("the CloudEvents SDK parses and validates ours, and the data is as it was emitted", async () => {
  const { tenant, secret, send } = await subscribed({ format: "cloudevents" });
  for (const data of ['{"z": 12345678901234567890,  "a":"é\\u00e9", "n":1.10}', "[1, 2]", '"text"', "7"]) {
    const { id, request } = await send(data);
    expect(request.headers["content-type"]).toBe("application/cloudevents+json; charset=utf-8");
    expect(request.text.slice(request.text.indexOf('"data":'))).toBe(`"data":${data}}`);
    const event = HTTP.toEvent({ headers: request.headers, body: request.text });
    expect(event.validate()).toBe(true);
    expect(event).toMatchObject({
      specversion: "1.0",
      id,
      type: "order.paid",
      source: `/tenants/${tenant.tenant_id}/projects/${tenant.project_id}/environments/${tenant.environment_id}`,
      time: JSON.parse(request.text).time,
      data: JSON.parse(data),
    });
    new Webhook(secret).verify(request.text, request.headers);
    expect(verify(request, { secret, format: "cloudevents" })).toMatchObject({
      id,
      type: "order.paid",
      data: JSON.parse(data),
    });
  }
});

test("CloudEvents are signed with both keys during a switch to Ed25519", async () => {
  const { tenant, receiver, secret } = await subscribed({ format: "cloudevents" });
  const { public_key } = await tenant.ok("PATCH", `${tenant.E}/subscriptions/tool`, { signing: "ed25519" });
  const request = await nextRequest(tenant, receiver);
  for (const key of [secret, public_key])
    expect(verify(request, { secret: key, format: "cloudevents" }).id).toBe(request.headers["webhook-id"]);
});

test("a receiver that expects CloudEvents refuses another body", async () => {
  const { tenant, receiver, secret } = await subscribed({});
  const request = await nextRequest(tenant, receiver);
  expect(() => verify(request, { secret, format: "cloudevents" })).toThrow(/not a CloudEvent/);
});

test("a Slack message arrives with users' text as text", async () => {
  const { secret, send } = await subscribed({ format: "slack" });
  const { id, request } = await send('{"name":"<!channel> Zo\\u00eb \\u65e5"}');
  expect(verify(request, { secret, format: "slack" }).data).toMatchObject({
    text: "order.paid",
    blocks: [
      { type: "header", text: { text: "order.paid" } },
      { type: "section", text: { type: "plain_text", text: "name: &lt;!channel&gt; Zoë 日" } },
      { type: "context", elements: [{ text: expect.stringContaining(id) }] },
    ],
  });
});
