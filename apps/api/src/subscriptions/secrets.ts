import { randomBytes } from "node:crypto";
import { type OutputOf, Problem } from "@weave-outbox/core";
import { type FormatName, secretFromBytes, wireFormats } from "@weave-outbox/core/wire";
import {
  type DestinationKey,
  destinationOf,
  type Sealed,
  type StoredSecret,
  type Subscription,
  secretsInForce,
  storeSecret,
  type Transaction,
} from "@weave-outbox/store";
import type { Answer, Call, Handlers } from "../call.ts";
import { currentInPath } from "./revision-access.ts";

type Purpose = StoredSecret["purpose"];

export function newSecret(): string {
  return secretFromBytes(randomBytes(32));
}

export function requireUsableSecret(secret: string, format: FormatName): void {
  const fault = wireFormats[format].secretFault(secret);
  if (fault) throw new Problem("WV-VALIDATION", `For format ${format}, the secret ${fault}.`, "/secret");
}

/** A destination's secrets in force, oldest first. */
export async function openSecrets(
  { services }: Call,
  tx: Transaction,
  key: DestinationKey,
  purpose: Purpose,
): Promise<{ value: string; retiresAt: Date | null }[]> {
  return (await secretsInForce(tx, key, purpose)).map(({ key_id, ciphertext, retires_at }) => ({
    value: services.keyring.open({ keyId: key_id, ciphertext }, { ...key, purpose }),
    retiresAt: retires_at,
  }));
}

export function sealSecret({ services }: Call, key: DestinationKey, purpose: Purpose, value: string): Sealed {
  return services.keyring.seal(value, { ...key, purpose });
}

async function madeByUrl(call: Call, tx: Transaction): Promise<Subscription> {
  const subscription = await currentInPath(call, tx, "subscription.manage");
  if (subscription.url !== null) return subscription;
  throw new Problem(
    "WV-CONNECTION",
    "This subscription signs with its connection's handle, whose value the operator holds and rotates.",
  );
}

async function revealed(
  call: Call,
  tx: Transaction,
  subscription: Subscription,
): Promise<Answer<OutputOf<"revealSecret">>> {
  const secrets = await openSecrets(call, tx, destinationOf(subscription), "signing");
  const current = secrets.findLast(({ retiresAt }) => retiresAt === null);
  if (!current)
    throw new Problem("WV-CONNECTION", "This subscription's secret was lost with a master key. Rotate it.");
  return {
    secret: current.value,
    previous: secrets.flatMap(({ value, retiresAt }) =>
      retiresAt ? [{ secret: value, expires_at: retiresAt }] : [],
    ),
  };
}

const maxSecretsInForce = 10;

export const secretHandlers = {
  revealSecret: (call) =>
    call.transact(async (tx) => {
      const subscription = await madeByUrl(call, tx);
      await call.audit(tx, "subscription.secret.reveal", subscription.id, { name: subscription.name });
      return revealed(call, tx, subscription);
    }),

  rotateSecret: (call) =>
    call.transact(async (tx) => {
      const { secret = newSecret(), overlap_seconds, expire_previous } = call.input;
      const subscription = await madeByUrl(call, tx);
      requireUsableSecret(secret, subscription.format);
      const key = destinationOf(subscription);
      const sealed = sealSecret(call, key, "signing", secret);
      await storeSecret(tx, key, "signing", sealed, expire_previous ? null : overlap_seconds);
      await call.audit(tx, "subscription.secret.rotate", subscription.id, {
        name: subscription.name,
        overlap_seconds,
        expire_previous,
      });
      const secrets = await revealed(call, tx, subscription);
      if (secrets.previous.length < maxSecretsInForce) return secrets;
      const message = `${maxSecretsInForce} secrets are in force already. Wait for an overlap to end, or set expire_previous.`;
      throw new Problem("WV-VALIDATION", message, "/expire_previous");
    }),
} satisfies Partial<Handlers>;
