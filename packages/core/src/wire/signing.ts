import { createHmac, timingSafeEqual } from "node:crypto";
import { type Received, VerificationError } from "./format.ts";

export function hmac(key: Uint8Array, prefix: string, body: Uint8Array, encoding: "hex" | "base64"): string {
  return createHmac("sha256", key).update(prefix).update(body).digest(encoding);
}

/** The keys behind secrets, of which there must be at least one, each acceptable to the format. */
export function keysOf(
  secrets: string[],
  secretFault: (secret: string) => string | null,
  decode: (secret: string) => Uint8Array = (secret) => Buffer.from(secret),
): [Uint8Array, ...Uint8Array[]] {
  const [first = "", ...rest] = secrets;
  const keyOf = (secret: string): Uint8Array => {
    const fault = secretFault(typeof secret === "string" ? secret : "");
    if (fault) throw new VerificationError("malformed-secret", `The secret ${fault}.`);
    return decode(secret);
  };
  return [keyOf(first), ...rest.map(keyOf)];
}

export function bearerSecretFault(secret: string): string | null {
  return secret.length >= 16 && /^[A-Za-z0-9._~+/-]+=*$/.test(secret)
    ? null
    : "must have at least 16 characters, all from A-Z a-z 0-9 . _ ~ + / - with = only at the end";
}

export function requiredHeader(received: Received, name: string): string {
  const value = received.header(name);
  if (value) return value;
  throw new VerificationError(
    "missing-header",
    `The ${name} header is missing. Check that the format matches the subscription's, and that no proxy drops it.`,
  );
}

export function unixSeconds(value: string, name: string): number {
  if (/^\d{1,12}$/.test(value)) return Number(value);
  throw new VerificationError("malformed-header", `The ${name} header is not a Unix time in seconds.`);
}

export function requireMatch(expected: string[], presented: string[]): void {
  for (const signature of expected) {
    const ours = Buffer.from(signature);
    for (const candidate of presented) {
      const theirs = Buffer.from(candidate);
      if (theirs.length === ours.length && timingSafeEqual(ours, theirs)) return;
    }
  }
  throw new VerificationError(
    "bad-signature",
    "The signature does not match. Check the secret, and verify the exact bytes received, not a re-serialized copy.",
  );
}
