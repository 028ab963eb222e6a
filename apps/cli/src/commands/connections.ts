import { type Family, field, list, onOne } from "./definition.ts";

// biome-ignore format: a table
export const connections: Family = {
  name: "connections",
  summary: "Manage reviewed connections: receivers that an administrator has approved",
  commands: [
    {
      name: "create", summary: "Create a connection revision", operation: "createConnection",
      fields: [
        field("--name <name>", "the connection's name; using an existing name adds a revision"),
        field("--connector-version-id <id>", 'from "weave connector descriptor weave-http"'),
        field("--origin <url>", "the receiver's origin", "text", "config.baseUrl"),
        field("--auth <kind>", "bearer or none", "text", "config.auth"),
        field("--secret-handle <handle>", "a secret's handle from WEAVE_SECRET_GRANTS, not the secret itself", "text", "secretRef.token"),
        field("--allowed-destinations <origins...>", "the origins that it may reach", "list"),
      ],
      examples: ["--request receiver-connection.json --output json"],
    },
    list("listConnections", "List connection revisions", "id name revision allowed_destinations created_at"),
    onOne("read", "connection-id", "readConnection", "Show a connection revision"),
  ],
};

// biome-ignore format: a table
export const sourceBindings: Family = {
  name: "source-bindings",
  summary: "List and revoke bindings, which let a subscription use a connection",
  commands: [
    list("listSourceBindings", "List source bindings", "id source_id connection_revision_id revoked"),
    onOne("read", "binding-id", "readSourceBinding", "Show a source binding"),
    onOne("revoke", "binding-id", "revokeSourceBinding", "Revoke a binding, which stops its pending deliveries"),
  ],
};

export const connector: Family = {
  name: "connector",
  summary: "Describe the HTTP connector",
  commands: [
    onOne("descriptor", "name", "readConnectorDescriptor", "Show a connector's published version", {
      examples: ["weave-http --output json"],
    }),
  ],
};
