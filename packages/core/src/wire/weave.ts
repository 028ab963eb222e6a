import { VerificationError, type WireFormat } from "./format.ts";
import { hmac, keysOf, requiredHeader, requireMatch, unixSeconds } from "./signing.ts";

interface Envelope {
  eventId?: string;
  payload?: { event_id?: string; type?: string; payload?: unknown };
}

/** The secret is also sent as a bearer token, so it keeps to the characters of one. */
function bearerSecretFault(secret: string): string | null {
  return secret.length >= 16 && /^[A-Za-z0-9._~+/-]+=*$/.test(secret)
    ? null
    : "must have at least 16 characters, all from A-Z a-z 0-9 . _ ~ + / - with = only at the end";
}

export const weave: WireFormat = {
  signsTimestamp: true,
  signatureHeaders: ["x-weave-signature"],
  secretFault: bearerSecretFault,

  // Written out with its keys in order. Ids, types and times hold nothing that needs escaping.
  render({ id, type, emittedAt, tenantId, projectId, environmentId, resourceId, data }) {
    const resource = resourceId ?? id;
    const environment = environmentId === null ? "null" : `"${environmentId}"`;
    return (
      `{"eventId":"${id}","payload":{"correlation_id":"${resource}","emitted_at":"${emittedAt}",` +
      `"event_id":"${id}","payload":${data},"resource_id":"${resource}",` +
      `"scope":{"environment_id":${environment},"project_id":"${projectId}","tenant_id":"${tenantId}"},` +
      `"type":"${type}","version":"weave/integration/v1"}}`
    );
  },

  signer(secrets) {
    const [key] = keysOf(secrets, bearerSecretFault);
    const authorization = `Bearer ${secrets[0]}`;
    // biome-ignore format: one header a line
    return ({ event, deliveryId, nowSeconds }, body) => [
      "Content-Type", "application/json",
      "Authorization", authorization,
      "Idempotency-Key", event.id,
      "X-Weave-Event-Id", event.id,
      "X-Weave-Delivery-Id", deliveryId,
      "X-Weave-Timestamp", `${nowSeconds}`,
      "X-Weave-Signature", hmac(key, `${nowSeconds}.`, body, "hex"),
    ];
  },

  authenticator(secrets) {
    const keys = keysOf(secrets, bearerSecretFault);
    return (received) => {
      const stamp = requiredHeader(received, "x-weave-timestamp");
      const timestamp = unixSeconds(stamp, "x-weave-timestamp");
      requireMatch(
        keys.map((key) => hmac(key, `${stamp}.`, received.body, "hex")),
        [requiredHeader(received, "x-weave-signature")],
      );
      return { eventId: requiredHeader(received, "x-weave-event-id"), timestamp };
    };
  },

  // The id headers are not signed, so they count only if the signed body agrees.
  unwrap(json, received, eventId) {
    const envelope = json as Envelope | null;
    const ids = [
      envelope?.eventId,
      envelope?.payload?.event_id,
      received.header("idempotency-key") ?? eventId,
    ];
    if (ids.some((id) => id !== eventId)) {
      throw new VerificationError("event-id-mismatch", "The event ids in the headers and the body disagree.");
    }
    return { type: envelope?.payload?.type, data: envelope?.payload?.payload };
  },
};
