import { found, type OutputOf } from "@weave-outbox/core";
import { MissingKeyError } from "@weave-outbox/runtime";
import { findRevision, type Revision, type Transaction } from "@weave-outbox/store";
import type { Answer, Call } from "../call.ts";
import { publicKeyAmong } from "../credentials/signing-secrets.ts";
import { heldHeaders, openSecrets } from "./held-secrets.ts";
import { shownAddress } from "./shown-address.ts";

export type ShownSubscription = Answer<OutputOf<"readSubscription">>;

/** A revision under the API's names, in which a subscription is a destination. */
export function shownSubscription(call: Call, revision: Revision): ShownSubscription {
  const { kind, subscription_id, connection_id, pause_reason, changed_through, secrets } = revision;
  const namesEditor = !call.caller.portalLink || changed_through === "portal";
  const newest = secrets.findLast(({ purpose }) => purpose === "signing");
  return {
    ...revision,
    ...shownAddress(call, revision),
    destination_id: subscription_id,
    connection_revision_id: connection_id,
    paused: pause_reason !== null,
    header_names: kind === "url" ? unlessKeyIsMissing(() => Object.keys(heldHeaders(call, revision))) : [],
    public_key:
      revision.signing === "ed25519"
        ? unlessKeyIsMissing(() => publicKeyAmong(openSecrets(call, revision, "signing")))
        : null,
    secret_changed_at: kind === "url" && newest ? new Date(newest.storedAt) : null,
    changed_by: {
      through: changed_through,
      id: namesEditor ? revision.changed_by : null,
      name: namesEditor ? revision.changed_by_name : null,
    },
  };
}

/** The same, as this transaction has just left it. */
export async function shownAfresh(
  call: Call,
  tx: Transaction,
  revisionId: string,
): Promise<ShownSubscription> {
  return shownSubscription(call, found(await findRevision(tx, call.scope, revisionId), "subscription"));
}

export function unlessKeyIsMissing<Value>(open: () => Value): Value | null {
  try {
    return open();
  } catch (error) {
    // Whoever is recovering from a lost key needs the list of subscriptions most.
    if (error instanceof MissingKeyError) return null;
    throw error;
  }
}
