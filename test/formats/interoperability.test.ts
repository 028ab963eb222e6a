import { randomUUID } from "node:crypto";
import { verify } from "@weave-outbox/receiver";
import { Webhook } from "standardwebhooks";
import { Webhook as SvixWebhook } from "svix";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { startInstallation, startReceiver } from "../harness/index.ts";

const weave = await startInstallation();
afterAll(() => weave.stop());

const data = { id: "in_3390", name: "é😀" };

async function subscribed(overrides = {}) {
  const [tenant, receiver] = await Promise.all([weave.newTenant(), startReceiver()]);
  onTestFinished(receiver.stop);
  const { secret, name } = await tenant.subscribeByUrl(receiver, overrides);
  return {
    secret,
    rotate: async (request = {}) =>
      (await tenant.ok("POST", `${tenant.E}/subscriptions/${name}/secret/rotate`, request)).secret,
    async next() {
      const count = receiver.requests.length;
      await tenant.emit("invoice.settled", data);
      return (await receiver.received(count + 1))[count];
    },
  };
}

test("standardwebhooks verifies our deliveries before, during and after a rotation", async () => {
  const { secret, rotate, next } = await subscribed();
  const read = (key: string, { body, headers }) => new Webhook(key).verify(body, headers);
  const expected = { type: "invoice.settled", timestamp: expect.any(String), data };
  expect(read(secret, await next())).toEqual(expected);

  const second = await rotate();
  const during = await next();
  expect([read(secret, during), read(second, during)]).toEqual([expected, expected]);

  const third = await rotate({ expire_previous: true });
  const after = await next();
  expect(read(third, after)).toEqual(expected);
  for (const ended of [secret, second]) expect(() => read(ended, after)).toThrow(/No matching signature/);
});

test("our verifier accepts what standardwebhooks signs", () => {
  const secret = `whsec_${Buffer.from(randomUUID()).toString("base64")}`;
  const [body, now] = [JSON.stringify({ data, type: "invoice.settled" }, null, 2), new Date()];
  const headers = {
    "webhook-id": "msg_1",
    "webhook-timestamp": `${Math.floor(now.getTime() / 1000)}`,
    "webhook-signature": `v1a,another-scheme ${new Webhook(secret).sign("msg_1", now, body)}`,
  };
  expect(verify({ headers, body }, { secret })).toEqual({ id: "msg_1", type: "invoice.settled", data, body });
});

test("svix verifies the Svix-style variant, and so does our verifier", async () => {
  const { secret, next } = await subscribed({ envelope: false, header_prefix: "svix" });
  const request = await next();
  expect(request.headers).not.toHaveProperty("webhook-id");
  expect(new SvixWebhook(secret).verify(request.body, request.headers)).toEqual(data);
  expect(verify(request, { secret, envelope: false })).toMatchObject({
    id: request.headers["svix-id"],
    data,
  });
});

test.each(["weave", "plain"] as const)("%s changes key when the overlap ends", async (format) => {
  const { secret, rotate, next } = await subscribed({ format });
  const second = await rotate({ overlap_seconds: 0 });
  expect(verify(await next(), { secret: second, format }).data).toEqual(data);
  await rotate();
  const during = await next();
  expect(verify(during, { secret: second, format }).data).toEqual(data);
  expect(() => verify(during, { secret, format })).toThrow(/does not match/);
});
