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
  summary: "Save and choose the platform that commands talk to",
  commands: [
    {
      name: "status",
      summary: "Show who the token is, and its grants",
      operation: "readIdentity",
      examples: [""],
    },
    {
      name: "session",
      summary: "Show who the token or portal link is in one environment",
      operation: "readSession",
      examples: [""],
    },
  ],
};

/** By their heading in the help. */
export const families: Record<string, Family[]> = {
  "Webhooks:": [
    auth,
    subscriptions,
    subscriptionDefaults,
    events,
    eventTypes,
    deliveries,
    portalLinks,
    portal,
  ],
  "Workflow notifications:": [connector, connections, sourceBindings, runs, definitions, activations],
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
};
