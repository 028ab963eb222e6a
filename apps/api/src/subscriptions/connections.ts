import { found, httpConnector, type OutputOf, Problem } from "@weave-outbox/core";
import { findSecretGrant } from "@weave-outbox/runtime";
import {
  type Connection,
  createConnection,
  findConnection,
  findDefinition,
  listConnections,
  mapPage,
} from "@weave-outbox/store";
import type { Answer, Handlers } from "../call.ts";

function shownConnection(connection: Connection): Answer<OutputOf<"readConnection">> {
  const { base_url, auth, secret_ref } = connection;
  return { ...connection, config: { baseUrl: base_url, auth }, secretRef: secret_ref };
}

export const connectionHandlers = {
  async readConnectorDescriptor({ reference }) {
    const { name, version } = httpConnector;
    return found([name, `${name}@${version}`].includes(reference) ? httpConnector : undefined, "connector");
  },

  createConnection: (call) =>
    call.transact(async (tx) => {
      const { name, connector_version_id, config, secretRef, allowed_destinations } = call.input;
      call.require("connection.manage", [name]);
      const isPublished =
        connector_version_id === httpConnector.published_version_id ||
        (await findDefinition(tx, call.scope, connector_version_id))?.kind === "connector";
      if (!isPublished) {
        const message = `No connector is published with that id. weave-http@1.0.0 is ${httpConnector.published_version_id}.`;
        throw new Problem("WV-CONNECTION", message, "/connector_version_id");
      }
      if ((config.auth === "bearer") !== (secretRef.token !== undefined)) {
        throw new Problem(
          "WV-CONNECTION",
          "Auth bearer takes a handle in secretRef.token, and auth none takes none.",
          "/secretRef",
        );
      }
      const { scopeName } = call.caller;
      // The handle is not repeated: someone may have put the secret itself there.
      if (
        secretRef.token &&
        !findSecretGrant(
          call.services.settings.secretGrants,
          { ...call.scope, name: scopeName },
          secretRef.token,
        )
      ) {
        const message = `That handle is not granted to ${scopeName}. Ask the operator to add it to WEAVE_SECRET_GRANTS.`;
        throw new Problem("WV-CONNECTION", message, "/secretRef/token");
      }
      const connection = await createConnection(tx, call.scope, {
        name,
        connector_version_id,
        base_url: config.baseUrl,
        auth: config.auth,
        secret_ref: secretRef as Record<string, string>,
        allowed_destinations,
        principal_id: call.caller.principalId,
      });
      await call.audit(tx, "connection.create", connection.id, { name, revision: connection.revision });
      return shownConnection(connection);
    }),

  async listConnections(call) {
    const resources = call.resourcesWith("connection.manage");
    return mapPage(
      await call.transact((tx) => listConnections(tx, call.scope, resources, call.input)),
      shownConnection,
    );
  },

  async readConnection(call) {
    const connection = found(
      await call.transact((tx) => findConnection(tx, call.scope, call.idOf("connection"))),
      "connection",
    );
    call.require("connection.manage", [connection.id, connection.name]);
    return shownConnection(connection);
  },
} satisfies Partial<Handlers>;
