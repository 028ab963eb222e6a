import { can, found, missingReadAuthority, type OutputOf, offersDataOf, Problem } from "@weave-outbox/core";
import { isBuiltInEventType } from "@weave-outbox/core/built-in-events";
import { type ResponseExcerpt, rebuildRequest, responsePurpose } from "@weave-outbox/core/inspection";
import { visibleLines } from "@weave-outbox/core/visible-text";
import {
  type AttemptRecord,
  type EnvironmentScope,
  findAttemptRecord,
  findConnection,
  findRevision,
  type Revision,
  subscriptionOf,
  type Transaction,
} from "@weave-outbox/store";
import type { Call, Handlers } from "../call.ts";
import { heldHeaders } from "../subscriptions/held-secrets.ts";
import { unlessKeyIsMissing } from "../subscriptions/shown.ts";
import { shownAddress } from "../subscriptions/shown-address.ts";
import { deliveryInPath } from "./deliveries.ts";

type Response = NonNullable<OutputOf<"readAttempt">["response"]>;

function mayRead({ caller, scope }: Call, { id, type }: AttemptRecord["event"]): boolean {
  // A link reaches only its own deliveries, so only the offer is left to check.
  if (caller.portalLink) return offersDataOf(caller.portalLink.event_types, type);
  return isBuiltInEventType(type)
    ? missingReadAuthority(caller.grants, scope, [type]).length === 0
    : can(caller.grants, "event.read", scope, [id]);
}

async function shownOrigin(
  call: Call<EnvironmentScope>,
  tx: Transaction,
  revision: Revision,
): Promise<string | null> {
  if (revision.url) return new URL(revision.url).origin;
  const connection = await findConnection(tx, call.scope, revision.connection_id ?? "");
  const { id, name, base_url } = found(connection, "connection");
  return can(call.caller.grants, "connection.manage", call.scope, [id, name])
    ? new URL(base_url).origin
    : null;
}

/** A revision of release 0.1.0 has no list of its own, and had the stored headers if those are no newer. */
function ownHeaderNames(call: Call, revision: Revision): string[] | null {
  if (revision.kind === "reviewed") return [];
  if (revision.own_header_names) return revision.own_header_names;
  const areNewer = revision.secrets.some(
    ({ purpose, storedAt }) => purpose === "headers" && new Date(storedAt) > revision.created_at,
  );
  if (areNewer || revision.deleted_at) return null;
  return unlessKeyIsMissing(() => Object.keys(heldHeaders(call, revision)));
}

function shownResponse(call: Call, { id, event, response }: AttemptRecord, revision: Revision): Response {
  const without = (state: Response["state"]): Response => ({ state, text: null, truncated: false });
  if (!response) return without("not_kept");
  if (!mayRead(call, event)) return without("withheld");
  const binding = { ...subscriptionOf(revision), purpose: responsePurpose(id) };
  const opened = unlessKeyIsMissing(() => call.services.keyring.open(response, binding));
  if (opened === null) return without("key_missing");
  const { text, truncated }: ResponseExcerpt = JSON.parse(opened);
  return { state: "kept", text: visibleLines(text), truncated };
}

export const attemptDetailHandlers = {
  readAttempt: (call) =>
    call.transact(async (tx) => {
      const delivery = await deliveryInPath(call, tx, "delivery.read");
      const attempt = await findAttemptRecord(tx, call.scope, delivery, call.input.generation);
      if (!attempt) {
        const message = delivery.attempts
          ? `This delivery has no such attempt. Its latest is number ${delivery.attempts}.`
          : "This delivery has had no attempt yet.";
        throw new Problem("WV-NOT-FOUND", message);
      }
      const revision = found(await findRevision(tx, call.scope, attempt.revision_id), "subscription");
      const request = rebuildRequest({
        attempt,
        deliveryId: delivery.id,
        event: { ...attempt.event, emittedAt: new Date(attempt.emitted_at_ms).toISOString() },
        mayShowData: mayRead(call, attempt.event),
        origin: await shownOrigin(call, tx, revision),
        path: shownAddress(call, revision).path,
        format: revision.format,
        options: { envelope: revision.envelope, headerPrefix: revision.header_prefix },
        ownHeaderNames: ownHeaderNames(call, revision),
        auth: revision.auth?.type,
        hasTls: revision.tls !== null,
        traceparent: revision.send_traceparent ? attempt.traceparent : null,
      });
      return {
        ...attempt,
        subscription_id: revision.id,
        revision: revision.revision,
        request,
        response: attempt.outcome === "RECEIVER_FAILURE" ? shownResponse(call, attempt, revision) : null,
      };
    }),
} satisfies Partial<Handlers>;
