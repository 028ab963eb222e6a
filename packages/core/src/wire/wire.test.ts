// Receivers depend on these exact bytes. The signatures were computed with Python's hmac module.
import { describe, expect, test } from "vitest";
import {
  type FormatName,
  type FormatOptions,
  secretFromBytes,
  type WireEvent,
  wireFormats,
} from "./index.ts";

const older = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";
const newer = "whsec_ZmVkY2JhOTg3NjU0MzIxMGZlZGNiYTk4NzY1NDMyMTA=";
const event: WireEvent = {
  id: "019a0000-0000-7000-8000-00000000000e",
  type: "invoice.settled",
  emittedAt: "2026-10-20T00:00:00.000Z",
  tenantId: "00000000-0000-4000-8000-000000000001",
  projectId: "00000000-0000-4000-8000-000000000002",
  environmentId: "00000000-0000-4000-8000-000000000003",
  resourceId: null,
  data: '{"z":1.0,"n":1152921506151679042,"s":"é😀"}',
};

function send(name: FormatName, secrets = [older], overrides: Partial<FormatOptions> = {}) {
  const options: FormatOptions = { envelope: true, headerPrefix: "webhook", ...overrides };
  const body = wireFormats[name].render(event, options);
  const flat = wireFormats[name].signer(secrets, options)(
    { event, deliveryId: "delivery-1", attemptId: "attempt-1", nowSeconds: 1_792_454_405 },
    Buffer.from(body),
  );
  return {
    body,
    headers: Object.fromEntries(flat.flatMap((name, i) => (i % 2 ? [] : [[name, flat[i + 1]]]))),
  };
}

describe("golden vectors", () => {
  test("weave", () => {
    expect(send("weave")).toEqual({
      body: '{"eventId":"019a0000-0000-7000-8000-00000000000e","payload":{"correlation_id":"019a0000-0000-7000-8000-00000000000e","emitted_at":"2026-10-20T00:00:00.000Z","event_id":"019a0000-0000-7000-8000-00000000000e","payload":{"z":1.0,"n":1152921506151679042,"s":"é😀"},"resource_id":"019a0000-0000-7000-8000-00000000000e","scope":{"environment_id":"00000000-0000-4000-8000-000000000003","project_id":"00000000-0000-4000-8000-000000000002","tenant_id":"00000000-0000-4000-8000-000000000001"},"type":"invoice.settled","version":"weave/integration/v1"}}',
      headers: {
        "Content-Type": "application/json",
        Authorization: `Bearer ${older}`,
        "Idempotency-Key": event.id,
        "X-Weave-Event-Id": event.id,
        "X-Weave-Delivery-Id": "delivery-1",
        "X-Weave-Timestamp": "1792454405",
        "X-Weave-Signature": "78c22ea092d11b7b2e1e65248035df352438f5bedcad38577e707e31c0f66e4b",
      },
    });
  });

  test("weave, for a built-in event of a whole project", () => {
    const published = { ...event, environmentId: null, resourceId: "00000000-0000-4000-8000-000000000004" };
    const body = wireFormats.weave.render(published, { envelope: true, headerPrefix: "webhook" });
    expect(JSON.parse(body).payload).toMatchObject({
      correlation_id: published.resourceId,
      resource_id: published.resourceId,
      scope: { environment_id: null },
    });
  });

  test("plain", () => {
    expect(send("plain")).toEqual({
      body: event.data,
      headers: {
        "Content-Type": "application/json",
        "Event-Id": event.id,
        "Delivery-Id": "attempt-1",
        "Event-Type": "invoice.settled",
        Timestamp: "2026-10-20T00:00:00.000Z",
        Signature: "sha256=ec7fc5941b75a9cc820dde447922998cc1e6f4c9832032e25b3d76530b4b3e38",
      },
    });
  });

  test("standard", () => {
    expect(send("standard")).toEqual({
      body: '{"type":"invoice.settled","timestamp":"2026-10-20T00:00:00.000Z","data":{"z":1.0,"n":1152921506151679042,"s":"é😀"}}',
      headers: {
        "content-type": "application/json",
        "webhook-id": event.id,
        "webhook-timestamp": "1792454405",
        "webhook-signature": "v1,w4rpek/meT12PU/P/MHO4KRZP9mrvI1YgY/q8atetL0=",
      },
    });
  });

  test("standard in Svix's style, during a rotation", () => {
    expect(send("standard", [older, newer], { envelope: false, headerPrefix: "svix" })).toEqual({
      body: event.data,
      headers: {
        "content-type": "application/json",
        "svix-id": event.id,
        "svix-timestamp": "1792454405",
        "svix-signature":
          "v1,7BNa6nr2d38afVjWZbTbqqOc2aAX0anMYrgMkiHxxcY= v1,eFgWAesdL5oK1T0CENJwZbP86ubQsQAkoHZzC8gyPMk=",
      },
    });
  });
});

test.each(["weave", "plain"] as const)("%s keeps the older key until the overlap ends", (name) => {
  expect(send(name, [older, newer])).toEqual(send(name, [older]));
  expect(send(name, [newer]).headers).not.toEqual(send(name, [older]).headers);
});

test("a generated secret suits every format", () => {
  const secret = secretFromBytes(new Uint8Array(32).fill(0xfb));
  for (const format of Object.values(wireFormats)) expect(format.secretFault(secret)).toBeNull();
});

test.each(["fifteen-letters", "sixteen letters!", "0123456789abcdef\r\nX-Extra: 1", "0123456789=abcdef"])(
  "%j cannot sign or go in a bearer header",
  (secret) => expect(() => send("weave", [secret])).toThrow(/at least 16 characters/),
);

test("a standard secret signs the same without its whsec_", () => {
  expect(send("standard", [older.replace("whsec_", "")])).toEqual(send("standard", [older]));
});

test("a plain secret may hold punctuation, but nothing that a file would lose", () => {
  expect(wireFormats.plain.secretFault('p@ss: "wörd" #1 & $2!')).toBeNull();
  for (const secret of ["fifteen-letters", " 0123456789abcdef", "01234567\n89abcdef"])
    expect(wireFormats.plain.secretFault(secret)).toMatch(/at least 16 characters/);
});
