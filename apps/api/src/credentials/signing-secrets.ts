// A subscription signs with shared secrets or with Ed25519 private keys, and with both during a switch.
import { randomBytes } from "node:crypto";
import { Problem } from "@weave-outbox/core";
import {
  type FormatName,
  isSignedAsStandard,
  privateKeyFault,
  privateKeyFromBytes,
  publicKeyFault,
  publicKeyOf,
  type Signing,
  secretFromBytes,
  wireFormats,
} from "@weave-outbox/core/wire";
import { newestSecret, type OpenSecret } from "../subscriptions/held-secrets.ts";

interface Scheme {
  format: FormatName;
  signing: Signing;
}

export interface SigningPlan {
  /** The secret that will be the newest. */
  secret: string;
  isNew: boolean;
  /** How long the one that it replaces goes on signing. Without it, all others end now. */
  overlapSeconds?: number;
  dropped: OpenSecret[];
}

const switchOverlapSeconds = 86_400;

const signingOf = (secret: string): Signing => (privateKeyFault(secret) ? "hmac" : "ed25519");

export function newSecret(signing: Signing): string {
  return (signing === "ed25519" ? privateKeyFromBytes : secretFromBytes)(randomBytes(32));
}

/** What a receiver verifies with, which is all that the API ever shows of a signing secret. */
export function verifyingKey(secret: string): string {
  return signingOf(secret) === "ed25519" ? publicKeyOf(secret) : secret;
}

export function publicKeyAmong(held: OpenSecret[]): string | null {
  const newest = newestSecret(held)?.value;
  return newest && signingOf(newest) === "ed25519" ? publicKeyOf(newest) : null;
}

export function requireUsableSecret(secret: string, scheme: Scheme): void {
  const fault = secretFault(secret, scheme);
  if (fault) throw new Problem("WV-VALIDATION", fault, "/secret");
}

function secretFault(secret: string, { format, signing }: Scheme): string | null {
  if (signing === "ed25519") {
    const fault = privateKeyFault(secret);
    return fault && `For signing ed25519, the secret ${fault}.`;
  }
  if (signingOf(secret) === "ed25519" || !publicKeyFault(secret)) {
    return "The secret is an Ed25519 key. Set signing to ed25519, and give the private key, whsk_….";
  }
  const fault = wireFormats[format].secretFault(secret);
  return fault && `For format ${format}, the secret ${fault}.`;
}

/** `held` are the secrets in force, oldest first, and `formatBefore` the format that they were signing in. */
export function planSigning(
  given: string | undefined,
  scheme: Scheme,
  held: OpenSecret[],
  formatBefore: FormatName | undefined,
): SigningPlan {
  const { format, signing } = scheme;
  if (signing === "ed25519" && !isSignedAsStandard(format)) {
    const message = `Signing ed25519 needs format standard, cloudevents or slack. For format ${format}, set signing to hmac.`;
    throw new Problem("WV-VALIDATION", message, "/signing");
  }
  const newest = newestSecret(held)?.value;
  if (given !== undefined) requireUsableSecret(given, scheme);
  if (newest === undefined || (given !== undefined && given !== newest)) {
    return { secret: given ?? newSecret(signing), isNew: true, dropped: [] };
  }

  const suitable = held.filter(({ value }) => signingOf(value) === signing);
  if (signingOf(newest) === signing) {
    if (signing === "hmac") for (const { value } of suitable) requireUsableSecret(value, scheme);
    // Another format would take a retiring private key for its shared secret.
    const dropped = isSignedAsStandard(format) ? [] : held.filter((secret) => !suitable.includes(secret));
    return { secret: newest, isNew: false, dropped };
  }

  // After a switch back, the receiver most likely still holds the secret from before.
  const restored = suitable.slice(-1);
  const secret = restored[0]?.value ?? newSecret(signing);
  requireUsableSecret(secret, scheme);
  const overlaps =
    isSignedAsStandard(format) && formatBefore !== undefined && isSignedAsStandard(formatBefore);
  return {
    secret,
    isNew: true,
    dropped: restored,
    ...(overlaps && { overlapSeconds: switchOverlapSeconds }),
  };
}
