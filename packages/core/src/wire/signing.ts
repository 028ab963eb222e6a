import { createHmac, timingSafeEqual } from "node:crypto";
import { type Received, VerificationError } from "./format.ts";

export function hmac(key: Uint8Array, prefix: string, body: Uint8Array, encoding: "hex" | "base64"): string {
  return createHmac("sha256", key).update(prefix).update(body).digest(encoding);
}

type SecretFault = (secret: string) => string | null;

export function requireUsable(secret: string, secretFault: SecretFault): string {
  const fault = secretFault(secret);
  if (fault) throw new VerificationError("malformed-secret", `The secret ${fault}.`);
  return secret;
}

/** Prepares each secret. An empty list is refused as an empty secret is. */
export function prepareEach<Key>(
  [first = "", ...rest]: string[],
  prepare: (secret: string) => Key,
): [Key, ...Key[]] {
  return [prepare(first), ...rest.map(prepare)];
}

/** The HMAC keys of a format that uses a secret's text as it is. */
export function keysOf(secrets: string[], secretFault: SecretFault): [Uint8Array, ...Uint8Array[]] {
  return prepareEach(secrets, (secret) => Buffer.from(requireUsable(secret, secretFault)));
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

export function hasMatch(expected: string[], presented: string[]): boolean {
  return expected.some((signature) => {
    const ours = Buffer.from(signature);
    return presented.some((candidate) => {
      const theirs = Buffer.from(candidate);
      return theirs.length === ours.length && timingSafeEqual(ours, theirs);
    });
  });
}

export function badSignature(): VerificationError {
  return new VerificationError(
    "bad-signature",
    "The signature does not match. Check the secret, and verify the exact bytes received, not a re-serialized copy.",
  );
}

export function requireMatch(expected: string[], presented: string[]): void {
  if (!hasMatch(expected, presented)) throw badSignature();
}
