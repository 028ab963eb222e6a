import { found, type OutputOf, Problem } from "@weave-outbox/core";
import { signingPeriods } from "@weave-outbox/core/wire";
import { addSecrets, findRevision, type Revision, retireSecrets, subscriptionOf } from "@weave-outbox/store";
import type { Answer, Call, Handlers } from "../call.ts";
import { newSecret, requireUsableSecret, verifyingKey } from "../credentials/signing-secrets.ts";
import { newestSecret, openSecrets, sealSecret } from "./held-secrets.ts";
import { changing, currentInPath } from "./revision-access.ts";

const maxSecretsInForce = 10;

function requireByUrl({ kind }: Revision): void {
  if (kind === "url") return;
  throw new Problem(
    "WV-CONNECTION",
    "This subscription signs with its reviewed connection's secret, which the API cannot show or rotate. Ask the operator, who holds it.",
  );
}

function revealed(call: Call, revision: Revision): Answer<OutputOf<"revealSecret">> {
  const secrets = openSecrets(call, revision, "signing");
  const periods = signingPeriods(revision.format, secrets);
  const newest = newestSecret(secrets);
  if (!newest)
    throw new Problem(
      "WV-CONNECTION",
      `This subscription's secret was lost${call.caller.portalLink ? "" : " with a master key"}. Rotate it.`,
    );
  return {
    secret: verifyingKey(newest.value),
    stored_at: newest.storedAt,
    format: revision.format,
    signs_from: periods[secrets.indexOf(newest)]?.from ?? newest.storedAt,
    previous: secrets.flatMap(({ value, retiresAt }, index) => {
      const { from = null, until = null } = periods[index] ?? {};
      return retiresAt
        ? [{ secret: verifyingKey(value), expires_at: retiresAt, signs_from: from, signs_until: until }]
        : [];
    }),
  };
}

export const secretHandlers = {
  revealSecret: (call) =>
    call.transact(async (tx) => {
      const revision = await currentInPath(call, tx, "subscription.manage");
      requireByUrl(revision);
      await call.audit(tx, "subscription.secret.reveal", revision.id, { name: revision.name });
      return revealed(call, revision);
    }),

  rotateSecret: (call) =>
    changing(call, async (tx, current) => {
      const { secret = newSecret(current.signing), overlap_seconds, expire_previous } = call.input;
      requireByUrl(current);
      requireUsableSecret(secret, current);
      const key = subscriptionOf(current);
      await retireSecrets(tx, key, "signing", expire_previous ? null : overlap_seconds);
      await addSecrets(tx, [sealSecret(call, key, "signing", secret)]);
      await call.audit(tx, "subscription.secret.rotate", current.id, {
        name: current.name,
        overlap_seconds,
        expire_previous,
      });
      const secrets = revealed(call, found(await findRevision(tx, call.scope, current.id), "subscription"));
      if (secrets.previous.length < maxSecretsInForce) return secrets;
      const message = `${maxSecretsInForce} secrets are in use already. Wait for an earlier one to expire, or set expire_previous.`;
      throw new Problem("WV-VALIDATION", message, "/expire_previous");
    }),
} satisfies Partial<Handlers>;
