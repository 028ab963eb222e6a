import type { z } from "zod";
import type { Capability } from "../authority/roles.ts";
import * as access from "./access.ts";
import * as attemptDetails from "./attempt-details.ts";
import * as catalogue from "./catalogue.ts";
import * as connections from "./connections.ts";
import * as deliveries from "./deliveries.ts";
import * as erasure from "./erasure.ts";
import * as events from "./events.ts";
import { numberedPageQuery, pageOf, pageQuery } from "./fields.ts";
import * as health from "./health.ts";
import * as portal from "./portal.ts";
import * as portalSettings from "./portal-settings.ts";
import * as credentials from "./receiver-credentials.ts";
import type { OperationName } from "./routes.ts";
import * as scopes from "./scopes.ts";
import * as search from "./search.ts";
import * as sources from "./sources.ts";
import * as defaults from "./subscription-defaults.ts";
import * as subscriptions from "./subscriptions.ts";
import * as inBulk from "./subscriptions-in-bulk.ts";
import * as summaries from "./summaries.ts";
import * as switches from "./switches.ts";

export interface Operation {
  summary: string;
  /** Any one of these opens the route. With none listed, any grant in the tenant does. */
  capabilities: readonly Capability[];
  /** A grant on some resources, or on part of the scope, opens it too, and the handler narrows what it does. */
  narrowed?: boolean;
  /** The query of a GET, and the body of anything else. */
  input?: z.ZodType;
  status?: 201 | 202;
  output: z.ZodType;
  /** A portal link may call it, for its own subscriptions and their deliveries. */
  portal?: true;
  /** It takes `create_scope`, so its handler may be given a project or environment that does not exist. */
  createsScope?: true;
  /** 256 KiB unless given. */
  maxBodyBytes?: number;
}

/** OpenAPI calls each object schema of these files by the name that it is exported under. */
// biome-ignore format: a list of files
export const schemaFiles: object[] = [access, attemptDetails, catalogue, connections, credentials, defaults, deliveries, erasure, events, health, inBulk, portal, portalSettings, scopes, search, sources, subscriptions, summaries, switches];

type Access = Pick<Operation, "capabilities" | "narrowed">;

const needs = (...capabilities: Capability[]): Access => ({ capabilities });
const needsSome = (...capabilities: Capability[]): Access => ({ capabilities, narrowed: true });

const readsSubscriptions = needsSome("delivery.read", "subscription.manage");
const managesSubscriptions = needsSome("subscription.manage");
const managesConnections = needsSome("connection.manage");
const readsDeliveries = needsSome("delivery.read");
const retries = needsSome("delivery.retry");
const managesAccess = needsSome("grant.manage", "grant.admin");
const platform = needs("grant.admin");

const bulk = { ...retries, input: deliveries.bulkRequest, output: deliveries.bulkResult };
const eventList = { input: events.eventQuery, output: pageOf(events.event) };
const erasureByTag = {
  ...needs("environment.manage"),
  input: erasure.erasureRequest,
  output: deliveries.bulkResult,
};
const deliveryList = {
  ...readsDeliveries,
  input: deliveries.deliveryQuery,
  output: pageOf(deliveries.delivery),
};
const healthList = {
  ...readsSubscriptions,
  input: health.healthQuery,
  output: pageOf(health.subscriptionHealth),
};
const scopeCreation = { input: scopes.scopeRequest, status: 201, output: scopes.scopeRecord } as const;
const scopeList = { input: pageQuery, output: pageOf(scopes.scopeRecord) };

// biome-ignore format: one operation a line
const inTenant = {
  createPrincipal: { summary: "Create a principal", ...managesAccess, input: access.principalRequest, status: 201, output: access.principal },
  listPrincipals: { summary: "List principals", ...managesAccess, input: access.principalQuery, output: pageOf(access.principal) },
  deactivatePrincipal: { summary: "Deactivate a principal, so that its tokens and grants stop working", ...managesAccess, input: access.revocationRequest, output: access.deactivatedPrincipal },
  createToken: { summary: "Issue a token", ...managesAccess, input: access.tokenRequest, status: 201, output: access.issuedToken },
  listTokens: { summary: "List tokens", ...managesAccess, input: access.byPrincipalQuery, output: pageOf(access.listedToken) },
  revokeToken: { summary: "Revoke a token", ...managesAccess, output: access.token },
  createGrant: { summary: "Grant a role", ...managesAccess, input: access.grantRequest, status: 201, output: access.grant },
  listGrants: { summary: "List grants", ...managesAccess, input: access.byPrincipalQuery, output: pageOf(access.listedGrant) },
  revokeGrant: { summary: "Revoke a grant", ...managesAccess, input: access.revocationRequest, output: access.revokedGrant },
  listAudit: { summary: "Read the audit trail", ...needsSome("audit.read"), input: access.auditQuery, output: pageOf(access.auditRecord) },
} as const;

function forPlatform<Shared extends Operation>(operation: Shared): Shared {
  return {
    ...operation,
    ...platform,
    narrowed: false,
    summary: `${operation.summary} (for the whole installation)`,
  };
}

/** What each route takes and gives. Validation, OpenAPI and the SDK's types all come from here. */
// biome-ignore format: one operation a line
export const operations = {
  emitEvent: { summary: "Emit an event", ...needs("event.emit"), input: events.eventRequest, status: 202, output: events.emittedEvent, createsScope: true, maxBodyBytes: events.maxDataBytes + 48 * 1024 },
  emitEvents: { summary: "Emit up to 1,000 events, all or none", ...needs("event.emit"), input: events.eventBatchRequest, status: 202, output: events.acceptedEvents, createsScope: true, maxBodyBytes: 8 * 2 ** 20 },
  listEvents: { summary: "List application events", ...needs("event.read"), ...eventList },
  listTenantEvents: { summary: "List the application events that the caller may read, across the tenant", ...needsSome("event.read"), ...eventList },
  readEvent: { summary: "Read an application event", ...needsSome("event.read"), output: events.event, portal: true },
  eraseEvent: { summary: "Erase an application event and its deliveries", ...needs("environment.manage"), output: erasure.erasedEvent },
  eraseEvents: { summary: "Erase the events that have a tag", ...erasureByTag },
  eraseTenantEvents: { summary: "Erase the events that have a tag, across the tenant", ...erasureByTag },
  search: { summary: "Search the tenant for a customer, an id, a key, a tag or a URL", ...needsSome("event.read", "delivery.read", "subscription.manage"), input: search.searchQuery, output: search.searchResults },

  saveEventTypes: { summary: "Add or replace event types in the catalogue, all or none", ...needs("subscription.manage"), input: catalogue.catalogueRequest, output: catalogue.catalogueResults, maxBodyBytes: 8 * 2 ** 20 },
  listEventTypes: { summary: "List the catalogue's event types, by name", ...needsSome(), input: catalogue.eventTypeQuery, output: pageOf(catalogue.eventTypeSummary) },
  readEventType: { summary: "Read an event type, with its schema and example", ...needsSome(), output: catalogue.describedEventType },
  deleteEventType: { summary: "Remove an event type from the catalogue", ...needs("subscription.manage"), output: catalogue.describedEventType },
  listOfferedEventTypes: { summary: "List the event types that the caller may subscribe to", ...needsSome(), input: catalogue.eventTypeQuery, output: pageOf(catalogue.eventTypeSummary), portal: true },
  readOfferedEventType: { summary: "Read an event type that the caller may subscribe to", ...needsSome(), output: catalogue.describedEventType, portal: true },

  recordTransition: { summary: "Record a run's new status", ...needsSome("event.emit"), input: sources.transitionRequest, status: 201, output: sources.transition },
  listTransitions: { summary: "List a run's transitions", ...needsSome("run.read"), input: numberedPageQuery, output: pageOf(sources.transition) },
  publishDefinition: { summary: "Record a published definition", ...needsSome("definition.publish"), input: sources.definitionRequest, status: 201, output: sources.definition },
  listDefinitions: { summary: "List published definitions", ...needs("catalog.read"), input: pageQuery, output: pageOf(sources.definition) },
  createActivation: { summary: "Record an activation", ...needsSome("release.activate"), input: sources.activationRequest, status: 201, output: sources.activation },
  retireActivation: { summary: "Retire an activation", ...needsSome("release.retire"), output: sources.activation },
  listActivations: { summary: "List activations", ...needs("catalog.read"), input: pageQuery, output: pageOf(sources.activation) },

  readConnectorDescriptor: { summary: "Describe the weave-http connector", ...needsSome("catalog.read"), output: connections.connectorDescriptor },
  createConnection: { summary: "Create a connection revision", ...managesConnections, input: connections.connectionRequest, status: 201, output: connections.connection },
  listConnections: { summary: "List connection revisions", ...managesConnections, input: pageQuery, output: pageOf(connections.connection) },
  readConnection: { summary: "Read a connection revision", ...managesConnections, output: connections.connection },
  listSourceBindings: { summary: "List source bindings", ...managesConnections, input: pageQuery, output: pageOf(connections.sourceBinding) },
  readSourceBinding: { summary: "Read a source binding", ...managesConnections, output: connections.sourceBinding },
  revokeSourceBinding: { summary: "Revoke a binding, which stops its pending deliveries", ...managesConnections, output: connections.sourceBinding },

  saveSubscription: { summary: "Create a subscription, or replace its settings with a new revision", ...managesSubscriptions, input: subscriptions.subscriptionRequest, status: 201, output: subscriptions.savedSubscription, portal: true },
  listSubscriptions: { summary: "List subscription revisions", ...readsSubscriptions, input: subscriptions.subscriptionQuery, output: pageOf(subscriptions.subscription), portal: true },
  readSubscription: { summary: "Read a subscription by its name, or one revision by its id", ...readsSubscriptions, output: subscriptions.subscription, portal: true },
  updateSubscription: { summary: "Change only the given fields of a subscription", ...managesSubscriptions, input: subscriptions.subscriptionEdit, output: subscriptions.savedSubscription, portal: true },
  deleteSubscription: { summary: "Delete a subscription and its secrets, and free its name", ...managesSubscriptions, output: subscriptions.subscription, portal: true },
  enableSubscription: { summary: "Enable a disabled subscription", ...managesSubscriptions, output: subscriptions.subscription, portal: true },
  disableSubscription: { summary: "Disable a subscription, so that it gets no new events; if it is by URL, its waiting deliveries become incidents", ...managesSubscriptions, output: subscriptions.subscription, portal: true },
  pauseSubscription: { summary: "Pause a subscription; its events wait until it is resumed", ...managesSubscriptions, output: subscriptions.subscription, portal: true },
  resumeSubscription: { summary: "Resume a paused subscription", ...managesSubscriptions, output: subscriptions.subscription, portal: true },
  tryFilter: { summary: "Show which recent events a filter would let through", ...managesSubscriptions, input: subscriptions.filterTrialRequest, output: subscriptions.filterTrial, portal: true },
  testSubscription: { summary: "Send a test event to a subscription", ...managesSubscriptions, input: catalogue.testRequest, status: 202, output: events.acceptedEvent, portal: true },
  revealSecret: { summary: "Show the signing secret, and record that in the audit trail", ...managesSubscriptions, output: subscriptions.revealedSecret, portal: true },
  rotateSecret: { summary: "Replace the signing secret, while the old one keeps working for a time", ...managesSubscriptions, input: subscriptions.rotationRequest, output: subscriptions.revealedSecret, portal: true },
  replaySubscription: { summary: "Send a subscription the past events that it has not received", ...retries, input: deliveries.replayRequest, output: deliveries.bulkResult, portal: true },
  readSubscriptionHealth: { summary: "Read a subscription's health", ...readsSubscriptions, output: health.subscriptionHealth, portal: true },
  listSubscriptionHealth: { summary: "List every subscription's health", ...healthList, portal: true },
  listTenantSubscriptionHealth: { summary: "List every subscription's health across the tenant", ...healthList },
  importSubscriptions: { summary: "Import subscriptions by URL, with their secrets", ...managesSubscriptions, input: inBulk.importRequest, output: inBulk.importResults, maxBodyBytes: 8 * 2 ** 20 },
  readSubscriptionDefaults: { summary: "Show the defaults for new subscriptions", ...readsSubscriptions, output: defaults.subscriptionDefaults },
  updateSubscriptionDefaults: { summary: "Change the given defaults for new subscriptions", ...needs("subscription.manage"), input: defaults.subscriptionDefaultsEdit, output: defaults.subscriptionDefaults },
  transferSubscriptions: { summary: "Become the owner of another principal's subscriptions on reviewed connections", ...managesSubscriptions, input: inBulk.transferRequest, output: inBulk.transferResults },

  listDeliveries: { summary: "List deliveries", ...deliveryList, portal: true },
  listTenantDeliveries: { summary: "List deliveries across the tenant", ...deliveryList },
  readDelivery: { summary: "Read a delivery", ...readsDeliveries, output: deliveries.delivery, portal: true },
  deliveryAttempts: { summary: "List a delivery's attempts, oldest first", ...readsDeliveries, input: numberedPageQuery, output: pageOf(deliveries.attempt), portal: true },
  readAttempt: { summary: "Read one attempt, with its request and any kept response", ...readsDeliveries, input: attemptDetails.attemptQuery, output: attemptDetails.attemptDetails, portal: true },
  retryDelivery: { summary: "Retry a failed delivery (an incident) once", ...retries, output: deliveries.delivery, portal: true },
  resendDelivery: { summary: "Send a delivery again after it has succeeded", ...retries, output: deliveries.delivery, portal: true },
  hastenDelivery: { summary: "Send a delivery now, instead of waiting for its next retry", ...retries, output: deliveries.delivery, portal: true },
  closeDelivery: { summary: "Close an unfinished delivery or an incident, without sending it", ...retries, output: deliveries.delivery, portal: true },
  retryDeliveries: { summary: "Retry every open incident that matches", ...bulk, portal: true },
  hastenDeliveries: { summary: "Send every matching delivery now, instead of waiting for its next retry", ...bulk, portal: true },
  closeDeliveries: { summary: "Close every open incident, or unfinished delivery, that matches", ...bulk, input: deliveries.closeRequest, portal: true },
  retryTenantDeliveries: { summary: "Retry matching incidents across the tenant", ...bulk },
  hastenTenantDeliveries: { summary: "Send matching deliveries now, across the tenant, instead of waiting for their next retry", ...bulk },
  closeTenantDeliveries: { summary: "Close matching deliveries across the tenant", ...bulk, input: deliveries.closeRequest },

  readSession: { summary: "Show what the token or portal link may do in this environment", ...needsSome(), output: portal.session, portal: true },
  readStatistics: { summary: "Count attempts over time, by outcome, with their latency", ...readsDeliveries, input: summaries.statisticsQuery, output: summaries.statistics, portal: true },
  readTenantStatistics: { summary: "Count attempts over time across the tenant", ...needs("delivery.read"), input: summaries.periodQuery, output: summaries.statistics },
  listIncidentGroups: { summary: "Count open incidents by subscription and cause", ...readsDeliveries, input: summaries.subscriptionFilter, output: summaries.incidentGroups, portal: true },
  createPortalLink: { summary: "Create a short-lived link to a customer's portal", ...needs("subscription.manage"), input: portal.portalLinkRequest, status: 201, output: portal.issuedPortalLink, createsScope: true },
  listPortalLinks: { summary: "List portal links", ...needs("subscription.manage"), input: pageQuery, output: pageOf(portal.portalLink) },
  revokePortalLink: { summary: "Revoke a portal link", ...needs("subscription.manage"), output: portal.portalLink },
  readPortalSettings: { summary: "Show the portal's appearance, and the sites that may embed it", ...needs("environment.manage"), output: portalSettings.portalSettings },
  updatePortalSettings: { summary: "Change the given portal settings; null resets one", ...needs("environment.manage"), input: portalSettings.portalSettingsEdit, output: portalSettings.portalSettings },

  createTenant: { summary: "Create a tenant", ...needs("tenant.create"), ...scopeCreation },
  listTenants: { summary: "List tenants", ...needs("tenant.create"), ...scopeList },
  createProject: { summary: "Create a project", ...needs("scope.create"), ...scopeCreation },
  listProjects: { summary: "List projects, with their environments", ...needsSome("project.manage", "delivery.read", "subscription.manage"), input: scopes.projectQuery, output: pageOf(scopes.listedProject) },
  deleteProject: { summary: "Delete a project: stop its sends and purge its data", ...needs("project.manage"), output: scopes.deletedScope },
  createEnvironment: { summary: "Create an environment", ...needs("scope.create"), ...scopeCreation },
  listEnvironments: { summary: "List environments", ...needs("environment.manage"), ...scopeList },
  deleteEnvironment: { summary: "Delete an environment: stop its sends and purge its data", ...needs("environment.manage"), output: scopes.deletedScope },
  readIdentity: { summary: "Show whose token this is, and which roles it has", ...needsSome(), output: access.identity },
  readOperationalEvents: { summary: "Show where operational events go", ...needs("environment.manage"), output: switches.operationalEvents },
  setOperationalEvents: { summary: "Choose where operational events go", ...needs("environment.manage"), input: switches.operationalEventsRequest, output: switches.operationalEvents },
  readDispatch: { summary: "Show whether all sending is paused", ...platform, output: switches.dispatchState },
  pauseDispatch: { summary: "Pause all sending", ...platform, output: switches.dispatchState },
  resumeDispatch: { summary: "Resume all sending", ...platform, output: switches.dispatchState },

  ...inTenant,
  createPlatformPrincipal: forPlatform(inTenant.createPrincipal),
  listPlatformPrincipals: forPlatform(inTenant.listPrincipals),
  deactivatePlatformPrincipal: forPlatform(inTenant.deactivatePrincipal),
  reactivatePerson: { summary: "Let a deactivated person sign in again", ...platform, output: access.principal },
  createPlatformToken: forPlatform(inTenant.createToken),
  listPlatformTokens: forPlatform(inTenant.listTokens),
  revokePlatformToken: forPlatform(inTenant.revokeToken),
  createPlatformGrant: forPlatform(inTenant.createGrant),
  listPlatformGrants: forPlatform(inTenant.listGrants),
  revokePlatformGrant: forPlatform(inTenant.revokeGrant),
  listPlatformAudit: forPlatform(inTenant.listAudit),
} as const satisfies Record<OperationName, Operation>;

type Operations = typeof operations;

/** The input as a caller writes it. */
export type InputOf<Name extends OperationName> = Operations[Name] extends { input: infer Schema }
  ? z.input<Schema>
  : never;
/** The input once validated, with its defaults. */
export type ParsedInputOf<Name extends OperationName> = Operations[Name] extends { input: infer Schema }
  ? z.output<Schema>
  : undefined;
export type OutputOf<Name extends OperationName> = z.output<Operations[Name]["output"]>;
