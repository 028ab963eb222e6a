import { type Family, field, list, onOne } from "./definition.ts";

// biome-ignore format: a table
export const connections: Family = {
  name: "connections",
  summary: "Manage reviewed connections to receivers",
  commands: [
    {
      name: "create", summary: "Create a connection revision", operation: "createConnection",
      fields: [
        field("--name <name>", "creating a name again makes a new revision"),
        field("--connector-version-id <id>", 'from "weave connector descriptor weave-http"'),
        field("--origin <url>", "the receiver's origin", "text", "config.baseUrl"),
        field("--auth <kind>", "bearer or none", "text", "config.auth"),
        field("--secret-handle <handle>", "a granted handle, never a value", "text", "secretRef.token"),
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
  summary: "Inspect and revoke subscriptions' use of connections",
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
