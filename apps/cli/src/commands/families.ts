import { audit, grants, principals, tokens } from "./access.ts";
import { dispatch, environments, operationalEvents, projects, tenants } from "./administration.ts";
import { connections, connector, sourceBindings } from "./connections.ts";
import type { Family } from "./definition.ts";
import { deliveries } from "./deliveries.ts";
import { eventTypes } from "./event-types.ts";
import { activations, definitions, events, runs } from "./events.ts";
import { portal, portalLinks } from "./portal-links.ts";
import { subscriptionDefaults } from "./subscription-defaults.ts";
import { subscriptions } from "./subscriptions.ts";

const auth: Family = {
  name: "auth",
  summary: "Choose the server and token that commands use",
  commands: [
    {
      name: "status",
      summary: "Show whose token this is, and which roles it has",
      operation: "readIdentity",
      examples: [""],
    },
    {
      name: "session",
      summary: "Show what the token or portal link may do in one environment",
      operation: "readSession",
      examples: [""],
    },
  ],
};

/** By their heading in the help. */
export const families: Record<string, Family[]> = {
  "Send and receive webhooks:": [auth, subscriptions, events, deliveries],
  "Offer webhooks to your customers:": [portalLinks, portal, eventTypes, subscriptionDefaults],
  "Administration:": [
    tenants,
    projects,
    environments,
    principals,
    tokens,
    grants,
    audit,
    operationalEvents,
    dispatch,
  ],
  "Firefly Weave's workflow events and reviewed connections:": [
    connector,
    connections,
    sourceBindings,
    runs,
    definitions,
    activations,
  ],
};
