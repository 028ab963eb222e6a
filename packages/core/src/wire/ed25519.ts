// The asymmetric keys of Standard Webhooks: the sender holds whsk_…, and the receiver whpk_….
import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";

const privatePrefix = "whsk_";
const publicPrefix = "whpk_";
const keyBytes = 32;
/** What PKCS #8 puts before an Ed25519 seed (RFC 8410). */
const pkcs8Header = Buffer.from("302e020100300506032b657004220420", "hex");

export const isPrivateKey = (secret: string): boolean => secret.startsWith(privatePrefix);
export const isPublicKey = (secret: string): boolean => secret.startsWith(publicPrefix);

function bytesOf(key: string): Buffer {
  return Buffer.from(key.slice(key.indexOf("_") + 1), "base64");
}

function loadPrivateKey(privateKey: string): KeyObject {
  const seed = bytesOf(privateKey).subarray(0, keyBytes);
  return createPrivateKey({ key: Buffer.concat([pkcs8Header, seed]), format: "der", type: "pkcs8" });
}

export function privateKeyFromBytes(random: Uint8Array): string {
  return privatePrefix + Buffer.from(random).toString("base64");
}

export function publicKeyOf(privateKey: string): string {
  const { x = "" } = loadPrivateKey(privateKey).export({ format: "jwk" });
  return publicPrefix + Buffer.from(x, "base64url").toString("base64");
}

/** A private key is its seed, alone or followed by the public key, as libsodium and Svix write it. */
export function privateKeyFault(secret: string): string | null {
  const bytes = bytesOf(secret);
  if (!/^whsk_[A-Za-z0-9+/]+={0,2}$/.test(secret) || ![keyBytes, 2 * keyBytes].includes(bytes.length)) {
    return "must be whsk_ followed by the base64 of an Ed25519 private key, 32 or 64 bytes";
  }
  return bytes.length === keyBytes || bytes.subarray(keyBytes).equals(bytesOf(publicKeyOf(secret)))
    ? null
    : "ends in a public key that does not belong to its first 32 bytes";
}

export function publicKeyFault(secret: string): string | null {
  return /^whpk_[A-Za-z0-9+/]{43}=?$/.test(secret)
    ? null
    : "must be whpk_ followed by the base64 of an Ed25519 public key, 32 bytes";
}

/** Returns signatures in base64. */
export function ed25519Signer(privateKey: string): (content: Uint8Array) => string {
  const key = loadPrivateKey(privateKey);
  return (content) => sign(null, content, key).toString("base64");
}

export function ed25519Verifier(publicKey: string): (content: Uint8Array, signature: string) => boolean {
  const x = bytesOf(publicKey).toString("base64url");
  const key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
  return (content, signature) => {
    const bytes = Buffer.from(signature, "base64");
    // Node's decoder skips what is not base64, so many texts would stand for one signature.
    return bytes.toString("base64") === signature && verify(null, content, key, bytes);
  };
}
