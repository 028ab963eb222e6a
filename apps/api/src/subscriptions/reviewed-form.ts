import {
  type Capability,
  found,
  type Grant,
  httpConnector,
  missingSubscriptionAuthority,
  ownerAmong,
  Problem,
} from "@weave-outbox/core";
import { findConnection, type Transaction, takeFanOutLock } from "@weave-outbox/store";
import { forbidden } from "../call.ts";
import {
  finishPlan,
  optionsOf,
  type Plan,
  requireTurnToSave,
  type Save,
  type SaveRequest,
} from "./plan-save.ts";

type ReviewedRequest = Exclude<SaveRequest, { url: string }>;

/** Plans a revision on a reviewed connection, pinned to the caller or their group, and takes the project's fan-out lock. */
export async function planOnConnection(tx: Transaction, save: Save, request: ReviewedRequest): Promise<Plan> {
  const { call, scope, subscriptionId } = save;
  const { connection_revision_id: connectionId, signing_slot: signingSlot, path } = request;
  requireTurnToSave(save, request);
  const options = optionsOf(save, request, "weave", [200, 202, 204]);
  const connection = found(await findConnection(tx, scope, connectionId), "connection revision");
  const lackedBy = (grants: Grant[]): Capability[] =>
    missingSubscriptionAuthority(
      grants,
      { scope, name: options.name, subscriptionId },
      { connectionId, connectionName: connection.name },
      options.event_types,
    );
  const { principalId, grants } = call.caller;
  const missing = lackedBy(grants);
  if (missing.length > 0) throw forbidden(missing);
  const ownerId = ownerAmong(principalId, grants, (held) => lackedBy(held).length === 0);
  if (!ownerId) {
    const message =
      "One of your groups must own this subscription, and none has all the roles that it needs. Ask an administrator to grant them all to one group.";
    throw new Problem("WV-FORBIDDEN", message);
  }

  if (connection.connector_version_id !== httpConnector.published_version_id) {
    throw misconfigured("The connection is not a weave-http@1.0.0 revision. Create one on that connector.");
  }
  if (!Object.hasOwn(connection.secret_ref, signingSlot)) {
    throw misconfigured(
      'signing_slot is not one of the connection\'s secret slots. Use "token", on a bearer connection.',
      "/signing_slot",
    );
  }
  if (!connection.allowed_destinations.includes(connection.base_url)) {
    throw misconfigured(
      "The connection's baseUrl origin is missing from its allowed_destinations. Create a revision that lists it.",
    );
  }
  await takeFanOutLock(tx, scope.projectId);
  return finishPlan({ ...save, portal: false }, options, {
    kind: "reviewed",
    connection_id: connectionId,
    binding_id: save.newId(),
    principal_id: ownerId,
    signing_slot: signingSlot,
    signing: "hmac",
    auth: null,
    tls: null,
    url: null,
    path,
  });
}

function misconfigured(message: string, path = "/connection_revision_id"): Problem {
  return new Problem("WV-DELIVERY-CONFIG", message, path);
}
