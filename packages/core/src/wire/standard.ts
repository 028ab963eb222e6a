import { VerificationError, type WireFormat } from "./format.ts";
import { hmac, keysOf, requiredHeader, requireMatch, unixSeconds } from "./signing.ts";

const secretPrefix = "whsec_";

function decode(secret: string): Uint8Array {
  return Buffer.from(secret.slice(secretPrefix.length), "base64");
}

function secretFault(secret: string): string | null {
  return /^whsec_[A-Za-z0-9+/]+={0,2}$/.test(secret) && decode(secret).length >= 16
    ? null
    : "must be whsec_ followed by the base64 of at least 16 bytes, with nothing before it";
}

/** A secret that suits all three formats. */
export function secretFromBytes(random: Uint8Array): string {
  return secretPrefix + Buffer.from(random).toString("base64");
}

/** Standard Webhooks 1.0.0. */
export const standard: WireFormat = {
  signsTimestamp: true,
  signatureHeaders: ["webhook-signature", "svix-signature"],
  secretFault,

  render({ type, emittedAt, data }, { envelope }) {
    return envelope ? `{"type":"${type}","timestamp":"${emittedAt}","data":${data}}` : data;
  },

  signer(secrets, { headerPrefix }) {
    const keys = keysOf(secrets, secretFault, decode);
    const idHeader = `${headerPrefix}-id`;
    const timestampHeader = `${headerPrefix}-timestamp`;
    const signatureHeader = `${headerPrefix}-signature`;
    // biome-ignore format: one header a line
    return ({ event, nowSeconds }, body) => [
      "content-type", "application/json",
      idHeader, event.id,
      timestampHeader, `${nowSeconds}`,
      signatureHeader, keys.map((key) => `v1,${hmac(key, `${event.id}.${nowSeconds}.`, body, "base64")}`).join(" "),
    ];
  },

  authenticator(secrets) {
    const keys = keysOf(secrets, secretFault, decode);
    return (received) => {
      const prefix = received.header("webhook-id") || !received.header("svix-id") ? "webhook" : "svix";
      const eventId = requiredHeader(received, `${prefix}-id`);
      // The signed text is joined by full stops, so one in the id would let the same signature cover other parts.
      if (eventId.includes(".")) {
        throw new VerificationError("malformed-header", `The ${prefix}-id header must not hold a full stop.`);
      }
      const stamp = requiredHeader(received, `${prefix}-timestamp`);
      const timestamp = unixSeconds(stamp, `${prefix}-timestamp`);
      requireMatch(
        keys.map((key) => `v1,${hmac(key, `${eventId}.${stamp}.`, received.body, "base64")}`),
        requiredHeader(received, `${prefix}-signature`).split(" "),
      );
      return { eventId, timestamp };
    };
  },

  // Bare data can look like an envelope, so the receiver says which it expects and nothing is guessed.
  unwrap(json, _received, _eventId, envelope) {
    if (!envelope) return { type: undefined, data: json };
    const { type, data } = (json ?? {}) as Record<string, unknown>;
    if (typeof type === "string" && data !== undefined) return { type, data };
    throw new VerificationError(
      "malformed-body",
      "The body has no type and data. If the subscription has envelope: false, verify with envelope: false too.",
    );
  },
};
