import { found, httpConnector, missingSubscriptionAuthority, Problem } from "@weave-outbox/core";
import { findConnection, type Revision, takeFanOutLock } from "@weave-outbox/store";
import { forbidden } from "../call.ts";
import { finishSave, type Options, type Save } from "./save-revision.ts";

interface Address {
  connectionId: string;
  signingSlot: string;
  path: string;
}

/** Saves a revision on a reviewed connection, pinned to the caller. */
export async function saveOnConnection(
  save: Save,
  options: Options,
  { connectionId, signingSlot, path }: Address,
): Promise<Revision> {
  const { call, tx, scope, subscriptionId } = save;
  const connection = found(await findConnection(tx, scope, connectionId), "connection revision");
  const missing = missingSubscriptionAuthority(
    call.caller.grants,
    { scope, name: options.name, subscriptionId },
    { connectionId, connectionName: connection.name },
    options.event_types,
  );
  if (missing.length > 0) throw forbidden(missing);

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
  const principal_id = call.caller.principalId;
  return finishSave(save, {
    ...options,
    kind: "reviewed",
    connection_id: connectionId,
    principal_id,
    signing_slot: signingSlot,
    url: null,
    path,
  });
}

function misconfigured(message: string, path = "/connection_revision_id"): Problem {
  return new Problem("WV-DELIVERY-CONFIG", message, path);
}
