import { randomBytes } from "node:crypto";
import { type OutputOf, Problem } from "@weave-outbox/core";
import { type FormatName, secretFromBytes, wireFormats } from "@weave-outbox/core/wire";
import {
  type Revision,
  type Sealed,
  type StoredSecret,
  type SubscriptionKey,
  secretsInForce,
  storeSecret,
  subscriptionOf,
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

/** A subscription's secrets in force, oldest first. */
export async function openSecrets(
  { services }: Call,
  tx: Transaction,
  key: SubscriptionKey,
  purpose: Purpose,
): Promise<{ value: string; retiresAt: Date | null }[]> {
  return (await secretsInForce(tx, key, purpose)).map(({ key_id, ciphertext, retires_at }) => ({
    value: services.keyring.open({ keyId: key_id, ciphertext }, { ...key, purpose }),
    retiresAt: retires_at,
  }));
}

export function sealSecret(
  { services }: Call,
  key: SubscriptionKey,
  purpose: Purpose,
  value: string,
): Sealed {
  return services.keyring.seal(value, { ...key, purpose });
}

async function madeByUrl(call: Call, tx: Transaction): Promise<Revision> {
  const revision = await currentInPath(call, tx, "subscription.manage");
  if (revision.url !== null) return revision;
  throw new Problem(
    "WV-CONNECTION",
    "This subscription signs with its connection's handle, whose value the operator holds and rotates.",
  );
}

async function revealed(
  call: Call,
  tx: Transaction,
  revision: Revision,
): Promise<Answer<OutputOf<"revealSecret">>> {
  const secrets = await openSecrets(call, tx, subscriptionOf(revision), "signing");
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
      const revision = await madeByUrl(call, tx);
      await call.audit(tx, "subscription.secret.reveal", revision.id, { name: revision.name });
      return revealed(call, tx, revision);
    }),

  rotateSecret: (call) =>
    call.transact(async (tx) => {
      const { secret = newSecret(), overlap_seconds, expire_previous } = call.input;
      const revision = await madeByUrl(call, tx);
      requireUsableSecret(secret, revision.format);
      const key = subscriptionOf(revision);
      const sealed = sealSecret(call, key, "signing", secret);
      await storeSecret(tx, key, "signing", sealed, expire_previous ? null : overlap_seconds);
      await call.audit(tx, "subscription.secret.rotate", revision.id, {
        name: revision.name,
        overlap_seconds,
        expire_previous,
      });
      const secrets = await revealed(call, tx, revision);
      if (secrets.previous.length < maxSecretsInForce) return secrets;
      const message = `${maxSecretsInForce} secrets are in force already. Wait for an overlap to end, or set expire_previous.`;
      throw new Problem("WV-VALIDATION", message, "/expire_previous");
    }),
} satisfies Partial<Handlers>;
