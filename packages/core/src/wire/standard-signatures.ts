// The entries of a webhook-signature header: v1 is HMAC-SHA256, and v1a is Ed25519.
import { ed25519Signer, ed25519Verifier, isPrivateKey, isPublicKey, publicKeyFault } from "./ed25519.ts";
import { hasMatch, hmac, requireUsable } from "./signing.ts";

const secretPrefix = "whsec_";
/** Each check hashes the whole body, so a forged header may ask for only so many. */
const maxEd25519Checks = 16;

/** The signed text is `prefix` followed by `body`. */
type EntrySigner = (prefix: string, body: Uint8Array) => string;
type EntryVerifier = (prefix: string, body: Uint8Array, entries: string[]) => boolean;

function decode(secret: string): Uint8Array {
  return Buffer.from(secret.replace(secretPrefix, ""), "base64");
}

export function secretFault(secret: string): string | null {
  return /^(whsec_)?[A-Za-z0-9+/]+={0,2}$/.test(secret) && decode(secret).length >= 16
    ? null
    : "must be whsec_ followed by the base64 of at least 16 bytes, or that base64 with nothing before it";
}

/** A secret that suits every format. */
export function secretFromBytes(random: Uint8Array): string {
  return secretPrefix + Buffer.from(random).toString("base64");
}

function hmacSigner(secret: string): EntrySigner {
  const key = decode(requireUsable(secret, secretFault));
  return (prefix, body) => `v1,${hmac(key, prefix, body, "base64")}`;
}

export function entrySigner(secret: string): EntrySigner {
  if (!isPrivateKey(secret)) return hmacSigner(secret);
  const sign = ed25519Signer(secret);
  return (prefix, body) => `v1a,${sign(Buffer.concat([Buffer.from(prefix), body]))}`;
}

/** The key decides which entries count, so a public key can never be made to serve as an HMAC secret. */
export function entryVerifier(secret: string): EntryVerifier {
  requireUsable(secret, (key) =>
    isPrivateKey(key) ? "is a private key. Verify with the subscription's public_key, whpk_…" : null,
  );
  if (!isPublicKey(secret)) {
    const sign = hmacSigner(secret);
    return (prefix, body, entries) => hasMatch([sign(prefix, body)], entries);
  }
  const verify = ed25519Verifier(requireUsable(secret, publicKeyFault));
  return (prefix, body, entries) => {
    const content = Buffer.concat([Buffer.from(prefix), body]);
    return entries
      .filter((entry) => entry.startsWith("v1a,"))
      .slice(0, maxEd25519Checks)
      .some((entry) => verify(content, entry.slice("v1a,".length)));
  };
}
