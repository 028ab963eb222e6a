import { type Family, list, onOne } from "./definition.ts";

const columns = "name deprecated has_example updated_at";

// biome-ignore format: a table
export const eventTypes: Family = {
  name: "event-types",
  summary: "Manage the catalogue of event types that customers can subscribe to",
  commands: [
    list("listEventTypes", "List the event types in the catalogue", columns),
    onOne("read", "name", "readEventType", "Show a type with its schema and example"),
    onOne("delete", "name", "deleteEventType", "Remove a type from the catalogue; existing subscriptions still receive it"),
    list("listOfferedEventTypes", "List the types that a portal link offers, or show one", columns, { name: "offered", id: "[name]", withId: "readOfferedEventType" }),
  ],
};
