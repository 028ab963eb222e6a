import { randomUUID } from "node:crypto";
import { httpConnector } from "@weave-outbox/core";

export const roles = [
  "platform_admin",
  "tenant_admin",
  "developer",
  "deployer",
  "operator",
  "viewer",
  "publisher",
  "backend",
];

/** A caller with every role in the tenant. */
export const everyRole = "every role";

const unique = () => `n-${randomUUID()}`;
const event = { type: "thing.happened", data: {} };
const portalLink = { event_types: ["*"] };
const readers = ["operator", "viewer", "backend"];
const fixers = ["operator", "backend"];
const subscriptionReaders = [...readers, "deployer"];
const catalogReaders = ["developer", "viewer"];
const admins = ["platform_admin", "tenant_admin"];

const byUrl = (t) => ({ name: unique(), url: t.receiver.url, event_types: ["never.sent"] });
const definition = () => ({ kind: "workflow", name: unique(), version: "1.0.0", digest: "sha256:aa" });
const child = async (t, path) => (await t.ok("POST", path, { name: unique() })).id;
const publish = (t) => t.ok("POST", `${t.P}/definitions`, definition());
const activate = async (t) => t.ok("POST", `${t.E}/activations`, { version_id: (await publish(t)).id });
const subscription = (t) => t.subscribeByUrl(t.receiver, { event_types: ["never.sent"] });
const reviewed = (t) => t.subscribe(t.receiver, { event_types: ["never.sent"] });
const binding = async (t) => ({ id: (await reviewed(t)).binding_id });

async function eventType(t) {
  const id = unique();
  // Once there is a catalogue, the other routes can subscribe only to what is in it.
  await t.ok("POST", `${t.T}/event-types`, { event_types: [{ name: id }, { name: "never.sent" }] });
  return { id };
}

async function delivery(t, type, status) {
  const { id } = await t.emit(type);
  return (await t.until({ event_id: id, status }))[0];
}
const incident = (t) => delivery(t, "thing.refused", "incident");
const waiting = (t) => delivery(t, "thing.postponed", "retry");
const delivered = (t) => delivery(t, "thing.happened", "delivered");

async function person(t) {
  const [row] = await t.db.sql(
    `insert into weave.principals (tenant_id, name, kind, issuer, subject, deactivated_at)
     values ('00000000-0000-0000-0000-000000000000', $1, 'person', 'https://login.example.com', $1, now()) returning id`,
    [unique()],
  );
  return row;
}

/** The routes of principals, tokens and grants, which are the same in a tenant and at platform level. */
function accessRoutes(level, allowed, baseOf, role) {
  const principal = (t) => t.ok("POST", `${baseOf(t)}/principals`, { name: unique() });
  const token = async (t) => ({ principal_id: (await principal(t)).id });
  const grant = async (t) => ({ ...(await token(t)), role });
  return {
    [`create${level}Principal`]: { allowed, body: () => ({ name: unique() }) },
    [`list${level}Principals`]: { allowed },
    [`deactivate${level}Principal`]: { allowed, on: principal },
    [`create${level}Token`]: { allowed, body: token },
    [`list${level}Tokens`]: { allowed },
    [`revoke${level}Token`]: {
      allowed,
      on: async (t) => t.ok("POST", `${baseOf(t)}/tokens`, await token(t)),
    },
    [`create${level}Grant`]: { allowed, body: grant },
    [`list${level}Grants`]: { allowed },
    [`revoke${level}Grant`]: {
      allowed,
      on: async (t) => t.ok("POST", `${baseOf(t)}/grants`, await grant(t)),
    },
  };
}

/**
 * One entry a route. `allowed` lists the roles that may call it, each granted tenant-wide; all others must
 * be refused. `on` makes what the path names: `id`, or a `project` or `environment` in place of the default.
 * `body` makes the body. Both get a client that has every role, and run again after each success.
 */
// biome-ignore format: one route a line
export const routeTable = {
  emitEvent: { allowed: ["publisher", "backend"], body: () => event },
  emitEvents: { allowed: ["publisher", "backend"], body: () => ({ events: [event] }) },
  listEvents: { allowed: ["viewer", "backend"] },
  listTenantEvents: { allowed: ["viewer", "backend"] },
  readEvent: { allowed: ["viewer", "backend"], on: (t) => t.emit() },
  eraseEvent: { allowed: ["tenant_admin"], on: (t) => t.emit() },
  eraseEvents: { allowed: ["tenant_admin"], body: () => ({ tag: "user:7" }) },
  eraseTenantEvents: { allowed: ["tenant_admin"], body: () => ({ tag: "user:7" }) },
  search: { allowed: subscriptionReaders, query: "?q=1042" },

  recordTransition: { allowed: ["publisher", "backend"], on: (t) => ({ id: t.run }), body: () => ({ status: "running" }) },
  listTransitions: { allowed: ["viewer"], on: (t) => ({ id: t.run }) },
  publishDefinition: { allowed: ["developer"], body: definition },
  listDefinitions: { allowed: catalogReaders },
  createActivation: { allowed: ["deployer"], body: async (t) => ({ version_id: (await publish(t)).id }) },
  retireActivation: { allowed: ["deployer"], on: activate },
  listActivations: { allowed: catalogReaders },

  readConnectorDescriptor: { allowed: catalogReaders, on: () => ({ id: "weave-http" }) },
  createConnection: { allowed: ["tenant_admin"], body: (t) => ({ name: unique(), connector_version_id: httpConnector.published_version_id, config: { baseUrl: t.receiver.url, auth: "none" }, allowed_destinations: [] }) },
  listConnections: { allowed: ["tenant_admin"] },
  readConnection: { allowed: ["tenant_admin"], on: (t) => t.connect(t.receiver) },
  listSourceBindings: { allowed: ["tenant_admin"] },
  readSourceBinding: { allowed: ["tenant_admin"], on: binding },
  revokeSourceBinding: { allowed: ["tenant_admin"], on: binding },

  saveSubscription: { allowed: ["backend"], body: byUrl },
  listSubscriptions: { allowed: subscriptionReaders },
  readSubscription: { allowed: subscriptionReaders, on: reviewed },
  updateSubscription: { allowed: ["backend"], on: subscription, body: () => ({ timeout_seconds: 9 }) },
  deleteSubscription: { allowed: ["deployer", "backend"], on: subscription },
  enableSubscription: {
    allowed: ["backend"],
    on: async (t) => t.ok("POST", `${t.E}/subscriptions/${(await subscription(t)).id}/disable`),
  },
  disableSubscription: { allowed: ["deployer", "backend"], on: subscription },
  pauseSubscription: { allowed: ["deployer", "backend"], on: subscription },
  resumeSubscription: { allowed: ["deployer", "backend"], on: subscription },
  tryFilter: { allowed: ["backend"], body: () => ({ event_types: ["*"], filter: { a: 1 } }) },
  testSubscription: { allowed: ["deployer", "backend"], on: subscription },
  revealSecret: { allowed: ["deployer", "backend"], on: subscription },
  rotateSecret: { allowed: ["deployer", "backend"], on: subscription },
  replaySubscription: { allowed: fixers, on: subscription },
  readSubscriptionHealth: { allowed: subscriptionReaders, on: subscription },
  listSubscriptionHealth: { allowed: subscriptionReaders },
  listTenantSubscriptionHealth: { allowed: subscriptionReaders },
  importSubscriptions: { allowed: ["deployer", "backend"], body: (t) => ({ subscriptions: [{ ...byUrl(t), project: "default", environment: "default" }] }) },
  readSubscriptionDefaults: { allowed: subscriptionReaders },
  updateSubscriptionDefaults: { allowed: ["deployer", "backend"], body: () => ({ timeout_seconds: null }) },
  transferSubscriptions: { allowed: ["deployer", "backend"], body: () => ({ from_principal_id: randomUUID() }) },

  listDeliveries: { allowed: readers },
  listTenantDeliveries: { allowed: readers },
  readDelivery: { allowed: readers, on: incident },
  deliveryAttempts: { allowed: readers, on: incident },
  readAttempt: { allowed: readers, on: incident },
  retryDelivery: { allowed: fixers, on: incident },
  resendDelivery: { allowed: fixers, on: delivered },
  hastenDelivery: { allowed: fixers, on: waiting },
  closeDelivery: { allowed: fixers, on: incident },
  retryDeliveries: { allowed: fixers },
  hastenDeliveries: { allowed: fixers },
  closeDeliveries: { allowed: fixers },
  retryTenantDeliveries: { allowed: fixers },
  hastenTenantDeliveries: { allowed: fixers },
  closeTenantDeliveries: { allowed: fixers },

  readSession: { allowed: roles },
  readStatistics: { allowed: readers },
  readTenantStatistics: { allowed: readers },
  listIncidentGroups: { allowed: readers },
  createPortalLink: { allowed: ["backend"], body: () => portalLink },
  saveEventTypes: { allowed: ["deployer", "backend"], body: () => ({ event_types: [{ name: "a.b" }], dry_run: true }) },
  listEventTypes: { allowed: roles },
  readEventType: { allowed: roles, on: eventType },
  deleteEventType: { allowed: ["deployer", "backend"], on: eventType },
  listOfferedEventTypes: { allowed: roles },
  readOfferedEventType: { allowed: roles, on: eventType },
  listPortalLinks: { allowed: ["deployer", "backend"] },
  revokePortalLink: { allowed: ["deployer", "backend"], on: (t) => t.ok("POST", `${t.E}/portal-links`, portalLink) },
  readPortalSettings: { allowed: ["tenant_admin"] },
  updatePortalSettings: { allowed: ["tenant_admin"], body: () => ({ name: "Acme" }) },

  reactivatePerson: { allowed: ["platform_admin"], on: person },
  createTenant: { allowed: ["platform_admin"], body: () => ({ name: unique() }) },
  listTenants: { allowed: ["platform_admin"] },
  createProject: { allowed: ["tenant_admin", "backend"], body: () => ({ name: unique() }) },
  listProjects: { allowed: ["tenant_admin", ...subscriptionReaders] },
  deleteProject: { allowed: ["tenant_admin"], on: async (t) => ({ project: await child(t, `${t.T}/projects`) }) },
  createEnvironment: { allowed: ["tenant_admin", "backend"], body: () => ({ name: unique() }) },
  listEnvironments: { allowed: ["tenant_admin"] },
  deleteEnvironment: { allowed: ["tenant_admin"], on: async (t) => ({ environment: await child(t, `${t.P}/environments`) }) },
  readIdentity: { allowed: roles },
  readOperationalEvents: { allowed: ["tenant_admin"] },
  setOperationalEvents: { allowed: ["tenant_admin"], body: () => ({ scope: null }) },
  readDispatch: { allowed: ["platform_admin"] },
  pauseDispatch: { allowed: ["platform_admin"] },
  resumeDispatch: { allowed: ["platform_admin"] },

  ...accessRoutes("", admins, (t) => t.T, "viewer"),
  listAudit: { allowed: ["tenant_admin"] },
  ...accessRoutes("Platform", ["platform_admin"], () => "/admin", "platform_admin"),
  listPlatformAudit: { allowed: ["platform_admin"] },
};
