import { randomBytes } from "node:crypto";
import { privateKeyFromBytes, publicKeyOf } from "@weave-outbox/core/wire";
import { verify } from "@weave-outbox/receiver";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { edit, nextRequest, openssl, save } from "./fixtures.ts";

const weave = sharedInstallation();
const privateKey = privateKeyFromBytes(randomBytes(32));

async function subscribed(request) {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const saved = await tenant.subscribeByUrl(receiver, { name: "orders", ...request });
  const path = `${tenant.E}/subscriptions/orders`;
  return { tenant, receiver, saved, path, next: () => nextRequest(tenant, receiver) };
}

const versions = ({ headers }) => headers["webhook-signature"].split(" ").map((entry) => entry.split(",")[0]);

test("openssl and the receiver kit verify with the subscription's public key", async () => {
  const { saved, next } = await subscribed({ signing: "ed25519" });
  const request = await next();
  const { headers, text } = request;
  expect(versions(request)).toEqual(["v1a"]);
  expect(verify(request, { secret: saved.public_key }).id).toBe(headers["webhook-id"]);
  const files = {
    key: Buffer.from(`MCowBQYDK2VwAyEA${saved.public_key.replace("whpk_", "")}`, "base64"),
    signed: `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${text}`,
    signature: Buffer.from(headers["webhook-signature"].replace("v1a,", ""), "base64"),
  };
  const command = "pkeyutl -verify -pubin -keyform DER -inkey key -rawin -in signed -sigfile signature";
  expect(openssl(command, files)).toContain("Signature Verified Successfully");
});

test("a given key is kept through saves, rotates with an overlap, and is never shown", async () => {
  const { tenant, receiver, saved, path, next } = await subscribed({
    signing: "ed25519",
    secret: privateKey,
  });
  const again = await tenant.subscribeByUrl(receiver, { name: "orders" });
  expect(again).toMatchObject({
    signing: "ed25519",
    public_key: publicKeyOf(privateKey),
    secret: saved.public_key,
  });

  const rotated = await tenant.ok("POST", `${path}/secret/rotate`, {});
  const [read, revealed] = [await tenant.ok("GET", path), await tenant.ok("GET", `${path}/secret`)];
  expect(rotated).toMatchObject({ secret: read.public_key, previous: [{ secret: saved.public_key }] });
  expect(JSON.stringify([saved, again, rotated, read, revealed])).not.toContain("whsk_");
  const during = await next();
  for (const secret of [saved.public_key, read.public_key])
    expect(verify(during, { secret }).data).toEqual({});

  const last = await tenant.ok("POST", `${path}/secret/rotate`, { expire_previous: true });
  const after = await next();
  expect([versions(after), verify(after, last).data]).toEqual([["v1a"], {}]);
});

test.each([
  ["hmac", "ed25519"],
  ["ed25519", "hmac"],
])("deliveries that wait through a switch from %s to %s verify both ways", async (from, to) => {
  const { tenant, receiver, saved, path } = await subscribed({ signing: from });
  await tenant.ok("POST", `${path}/pause`);
  await tenant.emitMany(5);
  const { body: switched } = await edit(tenant, "orders", { signing: to });
  expect(switched.public_key).toBe(to === "ed25519" ? switched.secret : null);
  await tenant.ok("POST", `${path}/resume`);
  await tenant.until({ status: "delivered" }, 5);
  for (const request of receiver.requests) {
    for (const { secret } of [saved, switched])
      expect(verify(request, { secret }).type).toBe("thing.happened");
    const { secret } = from === "hmac" ? saved : switched;
    expect(new Webhook(secret).verify(request.body, request.headers)).toHaveProperty("data.n");
  }
});

test("undoing a switch brings back the secret that the receiver still holds, however often", async () => {
  const { tenant, saved, next } = await subscribed({});
  for (let round = 0; round < 6; round++) {
    await edit(tenant, "orders", { signing: "ed25519" });
    expect((await edit(tenant, "orders", { signing: "hmac" })).body.secret).toBe(saved.secret);
  }
  expect(versions(await next())).toEqual(["v1a", "v1"]);
});

test.each([
  ["at once", [{ signing: "hmac", format: "weave" }]],
  ["during an overlap", [{ signing: "hmac" }, { format: "weave" }]],
])("a private key is not sent as format weave's bearer token, after a switch %s", async (_when, edits) => {
  const { tenant, path, next } = await subscribed({ signing: "ed25519" });
  for (const change of edits) expect((await edit(tenant, "orders", change)).status).toBe(200);
  const { secret } = await tenant.ok("GET", `${path}/secret`);
  expect(secret).toMatch(/^whsec_/);
  expect((await next()).headers.authorization).toBe(`Bearer ${secret}`);
});

test.each([
  [{ signing: "ed25519", format: "plain" }, "/signing", "format standard"],
  [{ signing: "ed25519", secret: publicKeyOf(privateKey) }, "/secret", "whsk_"],
  [{ secret: privateKey }, "/secret", "Set signing to ed25519"],
  [{ secret: privateKey, format: "weave" }, "/secret", "Set signing to ed25519"],
  [{ secret: publicKeyOf(privateKey), format: "plain" }, "/secret", "Set signing to ed25519"],
])("bad signing %# is refused with the cause", async (request, path, cause) => {
  const refusal = await save(weave, request);
  expectProblem(refusal, 422, "WV-VALIDATION", path);
  expect(refusal.body.message).toContain(cause);
});
