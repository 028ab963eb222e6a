// What receivers that were set up for another sender already hold and expect.
import { createHmac, randomBytes } from "node:crypto";
import { verify } from "@weave-outbox/receiver";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();

test("a standard secret with no whsec_ works in a save, an import and the receiver kit", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const secret = randomBytes(24).toString("base64");
  await tenant.subscribeByUrl(receiver, { secret });
  const line = { project: "default", environment: "default", name: "imported", event_types: ["*"] };
  await tenant.ok("POST", `${tenant.T}/subscriptions/import`, {
    subscriptions: [{ ...line, url: receiver.url, secret }],
  });
  const { id } = await tenant.emit();
  for (const request of await receiver.received(2)) {
    expect(new Webhook(secret).verify(request.body, request.headers)).toMatchObject({ data: {} });
    expect(verify(request, { secret }).id).toBe(id);
  }
});

test("a plain secret may hold punctuation, and a subscription may choose its Content-Type", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const secret = 'p@ss: "word" #1 & $2!';
  const contentType = "application/vnd.orders+json; charset=utf-8";
  await tenant.subscribeByUrl(receiver, {
    format: "plain",
    secret,
    headers: { "content-TYPE": contentType },
  });
  const types = [];
  receiver.server.on("request", ({ headersDistinct }) => types.push(...headersDistinct["content-type"]));
  const { id } = await tenant.emit();
  const [request] = await receiver.received();
  expect(types).toEqual([contentType]);
  expect(request.headers.signature).toBe(`sha256=${createHmac("sha256", secret).update("{}").digest("hex")}`);
  expect(verify(request, { secret, format: "plain" }).id).toBe(id);
});
