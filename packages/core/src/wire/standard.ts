import { VerificationError, type WireFormat } from "./format.ts";
import { badSignature, prepareEach, requiredHeader, unixSeconds } from "./signing.ts";
import { entrySigner, entryVerifier, secretFault } from "./standard-signatures.ts";

export function standardSigner(contentType: string): WireFormat["signer"] {
  return (secrets, { headerPrefix }) => {
    const signers = prepareEach(secrets, entrySigner);
    const idHeader = `${headerPrefix}-id`;
    const timestampHeader = `${headerPrefix}-timestamp`;
    const signatureHeader = `${headerPrefix}-signature`;
    // biome-ignore format: one header a line
    return ({ event, nowSeconds }, body) => [
      "content-type", contentType,
      idHeader, event.id,
      timestampHeader, `${nowSeconds}`,
      signatureHeader, signers.map((sign) => sign(`${event.id}.${nowSeconds}.`, body)).join(" "),
    ];
  };
}

/** Standard Webhooks 1.0.0. */
export const standard: WireFormat = {
  signsTimestamp: true,
  signatureHeaders: ["webhook-signature", "svix-signature"],
  secretFault,

  render({ type, emittedAt, data }, { envelope }) {
    return envelope ? `{"type":"${type}","timestamp":"${emittedAt}","data":${data}}` : data;
  },

  signer: standardSigner("application/json"),

  authenticator(secrets) {
    const verifiers = prepareEach(secrets, entryVerifier);
    return (received) => {
      const prefix = received.header("webhook-id") || !received.header("svix-id") ? "webhook" : "svix";
      const eventId = requiredHeader(received, `${prefix}-id`);
      // The signed text is joined by full stops, so one in the id would let the same signature cover other parts.
      if (eventId.includes(".")) {
        throw new VerificationError("malformed-header", `The ${prefix}-id header must not contain a dot.`);
      }
      const stamp = requiredHeader(received, `${prefix}-timestamp`);
      const timestamp = unixSeconds(stamp, `${prefix}-timestamp`);
      const entries = requiredHeader(received, `${prefix}-signature`).split(" ");
      if (!verifiers.some((verify) => verify(`${eventId}.${stamp}.`, received.body, entries)))
        throw badSignature();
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
