import { VerificationError, type WireFormat } from "./format.ts";
import { hmac, keysOf, requiredHeader, requireMatch } from "./signing.ts";

function secretFault(secret: string): string | null {
  return secret.length >= 16 && secret === secret.trim() && !/[\p{Cc}\p{Cs}]/u.test(secret)
    ? null
    : "must have at least 16 characters, with no control character, and no space at either end";
}

/** The event's data alone. Only the body is signed. */
export const plain: WireFormat = {
  signsTimestamp: false,
  signatureHeaders: ["signature"],
  secretFault,

  render: ({ data }) => data,

  signer(secrets) {
    const [key] = keysOf(secrets, secretFault);
    // biome-ignore format: one header a line
    return ({ event, attemptId }, body) => [
      "Content-Type", "application/json",
      "Event-Id", event.id,
      "Delivery-Id", attemptId,
      "Event-Type", event.type,
      "Timestamp", event.emittedAt,
      "Signature", `sha256=${hmac(key, "", body, "hex")}`,
    ];
  },

  authenticator(secrets) {
    const keys = keysOf(secrets, secretFault);
    return (received) => {
      requireMatch(
        keys.map((key) => `sha256=${hmac(key, "", received.body, "hex")}`),
        [requiredHeader(received, "signature")],
      );
      const timestamp = Date.parse(requiredHeader(received, "timestamp")) / 1000;
      if (Number.isNaN(timestamp)) {
        throw new VerificationError("malformed-header", "The timestamp header is not an RFC 3339 time.");
      }
      return { eventId: requiredHeader(received, "event-id"), timestamp };
    };
  },

  unwrap: (data, received) => ({ type: requiredHeader(received, "event-type"), data }),
};
