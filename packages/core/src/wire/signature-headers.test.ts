import fc from "fast-check";
import { expect, test } from "vitest";
import { type FormatName, secretFromBytes, VerificationError, wireFormats } from "./index.ts";

const runs = { seed: 1, numRuns: 300 };
const secrets = fc.uint8Array({ minLength: 24, maxLength: 64 }).map(secretFromBytes);
const requests = fc.record({
  secret: secrets,
  id: fc.uuid(),
  nowSeconds: fc.nat(),
  body: fc.uint8Array(),
});

function sign(name: FormatName, { secret, id, nowSeconds, body }): Record<string, string> {
  const event = { id, type: "order.placed", emittedAt: new Date(nowSeconds * 1000).toISOString() };
  const signer = wireFormats[name].signer([secret], { envelope: true, headerPrefix: "webhook" });
  const flat = signer({ event, deliveryId: "d", attemptId: "a", nowSeconds }, body);
  return Object.fromEntries(flat.flatMap((item, at) => (at % 2 ? [] : [[item.toLowerCase(), flat[at + 1]]])));
}

const authenticate = (name: FormatName, { secret, body }, headers: Record<string, string>) =>
  wireFormats[name].authenticator([secret])({ header: (header) => headers[header], body });

test.each([
  ["standard", ["webhook-id", "webhook-timestamp", "webhook-signature"]],
  ["weave", ["x-weave-timestamp", "x-weave-signature"]],
  ["plain", ["signature"]],
] as const)("%s reads what it signed, and refuses any edit to a signed header", (name, signedHeaders) => {
  const edits = fc.record({
    header: fc.constantFrom(...signedHeaders),
    at: fc.nat(),
    removed: fc.nat(2),
    added: fc.constantFrom("", "0", "a", "A", ".", ",", "=", "+", "\0", "é", "\ud83d"),
  });
  fc.assert(
    fc.property(requests, edits, (request, { header, at, removed, added }) => {
      const headers = sign(name, request);
      expect(authenticate(name, request, headers)).toEqual({
        eventId: request.id,
        timestamp: request.nowSeconds,
      });

      const value = headers[header];
      const edited = [...value].toSpliced(at % (value.length + 1), removed, added).join("");
      fc.pre(edited !== value);
      expect(() => authenticate(name, request, { ...headers, [header]: edited })).toThrow(VerificationError);
    }),
    runs,
  );
});

test("a standard signature is found anywhere in a list, and only under its own version", () => {
  const others = fc.array(
    fc.oneof(
      fc.string(),
      fc.base64String().map((text) => `v1a,${text}`),
    ),
  );
  fc.assert(
    fc.property(requests, others, fc.nat(), (request, others, at) => {
      const headers = sign("standard", request);
      const among = (signature: string) =>
        authenticate("standard", request, {
          ...headers,
          "webhook-signature": others.toSpliced(at % (others.length + 1), 0, signature).join(" "),
        });
      const ours = headers["webhook-signature"];
      expect(among(ours).eventId).toBe(request.id);
      expect(() => among(ours.replace("v1,", "v1a,"))).toThrow(VerificationError);
    }),
    runs,
  );
});
