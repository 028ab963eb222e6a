import type { z } from "zod";
import type { Capability } from "../authority/roles.ts";
import * as admin from "./admin.ts";
import * as connections from "./connections.ts";
import * as web from "./console.ts";
import * as deletion from "./deletion.ts";
import * as deliveries from "./deliveries.ts";
import * as events from "./events.ts";
import { numberedPageQuery, pageOf, pageQuery } from "./fields.ts";
import type { OperationName } from "./routes.ts";
import * as subscriptions from "./subscriptions.ts";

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
}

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
const deliveryList = {
  ...readsDeliveries,
  input: deliveries.deliveryQuery,
  output: pageOf(deliveries.delivery),
};
const healthList = {
  ...readsSubscriptions,
  input: pageQuery,
  output: pageOf(subscriptions.subscriptionHealth),
};
const scopeCreation = { input: admin.scopeRequest, status: 201, output: admin.scopeRecord } as const;
const scopeList = { input: pageQuery, output: pageOf(admin.scopeRecord) };

// biome-ignore format: one operation a line
const access = {
  createPrincipal: { summary: "Create a principal", ...managesAccess, input: admin.principalRequest, status: 201, output: admin.principal },
  listPrincipals: { summary: "List principals", ...managesAccess, input: pageQuery, output: pageOf(admin.principal) },
  deactivatePrincipal: { summary: "End a principal's tokens and authority", ...managesAccess, input: admin.revocationRequest, output: admin.deactivatedPrincipal },
  createToken: { summary: "Issue a token", ...managesAccess, input: admin.tokenRequest, status: 201, output: admin.issuedToken },
  listTokens: { summary: "List tokens", ...managesAccess, input: admin.byPrincipalQuery, output: pageOf(admin.token) },
  revokeToken: { summary: "Revoke a token", ...managesAccess, output: admin.token },
  createGrant: { summary: "Grant a role", ...managesAccess, input: admin.grantRequest, status: 201, output: admin.grant },
  listGrants: { summary: "List grants", ...managesAccess, input: admin.byPrincipalQuery, output: pageOf(admin.grant) },
  revokeGrant: { summary: "Revoke a grant", ...managesAccess, input: admin.revocationRequest, output: admin.revokedGrant },
  listAudit: { summary: "Read the audit trail", ...needsSome("audit.read"), input: admin.auditQuery, output: pageOf(admin.auditRecord) },
} as const;

function forPlatform<Shared extends Operation>(operation: Shared): Shared {
  return { ...operation, ...platform, narrowed: false, summary: `${operation.summary}, at platform level` };
}

/** What each route takes and gives. Validation, OpenAPI and the SDK's types all come from here. */
// biome-ignore format: one operation a line
export const operations = {
  emitEvent: { summary: "Emit an event", ...needs("event.emit"), input: events.eventRequest, status: 202, output: events.acceptedEvent },
  emitEvents: { summary: "Emit up to 1,000 events, all or none", ...needs("event.emit"), input: events.eventBatchRequest, status: 202, output: events.acceptedEvents },
  listEvents: { summary: "List application events", ...needs("event.read"), input: pageQuery, output: pageOf(events.event) },
  readEvent: { summary: "Read an application event", ...needsSome("event.read"), output: events.event },
  eraseEvent: { summary: "Erase an application event and its deliveries", ...needs("environment.manage"), output: deletion.erasedEvent },

  recordTransition: { summary: "Record a run's new status", ...needsSome("event.emit"), input: events.transitionRequest, status: 201, output: events.transition },
  listTransitions: { summary: "List a run's transitions", ...needsSome("run.read"), input: numberedPageQuery, output: pageOf(events.transition) },
  publishDefinition: { summary: "Record a published definition", ...needsSome("definition.publish"), input: events.definitionRequest, status: 201, output: events.definition },
  listDefinitions: { summary: "List published definitions", ...needs("catalog.read"), input: pageQuery, output: pageOf(events.definition) },
  createActivation: { summary: "Record an activation", ...needsSome("release.activate"), input: events.activationRequest, status: 201, output: events.activation },
  retireActivation: { summary: "Retire an activation", ...needsSome("release.retire"), output: events.activation },
  listActivations: { summary: "List activations", ...needs("catalog.read"), input: pageQuery, output: pageOf(events.activation) },

  readConnectorDescriptor: { summary: "Describe the weave-http connector", ...needsSome("catalog.read"), output: connections.connectorDescriptor },
  createConnection: { summary: "Create a connection revision", ...managesConnections, input: connections.connectionRequest, status: 201, output: connections.connection },
  listConnections: { summary: "List connection revisions", ...managesConnections, input: pageQuery, output: pageOf(connections.connection) },
  readConnection: { summary: "Read a connection revision", ...managesConnections, output: connections.connection },
  listSourceBindings: { summary: "List source bindings", ...managesConnections, input: pageQuery, output: pageOf(connections.sourceBinding) },
  readSourceBinding: { summary: "Read a source binding", ...managesConnections, output: connections.sourceBinding },
  revokeSourceBinding: { summary: "Revoke a binding, which stops its pending deliveries", ...managesConnections, output: connections.sourceBinding },

  saveSubscription: { summary: "Save a subscription as a new revision", ...managesSubscriptions, input: subscriptions.subscriptionRequest, status: 201, output: subscriptions.savedSubscription },
  listSubscriptions: { summary: "List subscription revisions", ...readsSubscriptions, input: subscriptions.subscriptionQuery, output: pageOf(subscriptions.subscription) },
  readSubscription: { summary: "Read a revision by id, or the current one by name", ...readsSubscriptions, output: subscriptions.subscription },
  disableSubscription: { summary: "Stop matching new events", ...managesSubscriptions, output: subscriptions.subscription },
  pauseSubscription: { summary: "Hold deliveries back; they still accrue", ...managesSubscriptions, output: subscriptions.subscription },
  resumeSubscription: { summary: "Send again after a pause", ...managesSubscriptions, output: subscriptions.subscription },
  testSubscription: { summary: "Send a weave.test event", ...managesSubscriptions, status: 202, output: events.acceptedEvent },
  revealSecret: { summary: "Reveal the signing secret; this is audited", ...managesSubscriptions, output: subscriptions.revealedSecret },
  rotateSecret: { summary: "Rotate the signing secret, with an overlap", ...managesSubscriptions, input: subscriptions.rotationRequest, output: subscriptions.revealedSecret },
  replaySubscription: { summary: "Replay matched events to the current revision", ...retries, input: deliveries.replayRequest, output: deliveries.bulkResult },
  readSubscriptionHealth: { summary: "Read a subscription's health", ...readsSubscriptions, output: subscriptions.subscriptionHealth },
  listSubscriptionHealth: { summary: "List every subscription's health", ...healthList },
  listTenantSubscriptionHealth: { summary: "List health across the tenant", ...healthList },
  importSubscriptions: { summary: "Import subscriptions by URL, with their secrets", ...managesSubscriptions, input: subscriptions.importRequest, output: subscriptions.importResults },
  transferSubscriptions: { summary: "Take over a principal's subscriptions as new revisions", ...managesSubscriptions, input: subscriptions.transferRequest, output: subscriptions.transferResults },

  listDeliveries: { summary: "List deliveries", ...deliveryList },
  listTenantDeliveries: { summary: "List deliveries across the tenant", ...deliveryList },
  readDelivery: { summary: "Read a delivery", ...readsDeliveries, output: deliveries.delivery },
  deliveryAttempts: { summary: "List a delivery's attempts, oldest first", ...readsDeliveries, input: numberedPageQuery, output: pageOf(deliveries.attempt) },
  retryDelivery: { summary: "Give an incident one more attempt", ...retries, output: deliveries.delivery },
  resendDelivery: { summary: "Give a delivered delivery one more attempt", ...retries, output: deliveries.delivery },
  closeDelivery: { summary: "Close an incident that nobody will mend", ...retries, output: deliveries.delivery },
  retryDeliveries: { summary: "Retry every open incident that matches", ...bulk },
  closeDeliveries: { summary: "Close every open incident that matches", ...bulk },
  retryTenantDeliveries: { summary: "Retry matching incidents across the tenant", ...bulk },
  closeTenantDeliveries: { summary: "Close matching incidents across the tenant", ...bulk },

  readSession: { summary: "Show who the token or portal link is in this environment", ...needsSome(), output: web.session },
  readStatistics: { summary: "Count attempts over time, by outcome, with their latency", ...readsDeliveries, input: web.statisticsQuery, output: web.statistics },
  listIncidentGroups: { summary: "Count open incidents by subscription and cause", ...readsDeliveries, input: web.subscriptionFilter, output: web.incidentGroups },
  createPortalLink: { summary: "Make a short-lived link to a customer's portal", ...needs("subscription.manage"), input: web.portalLinkRequest, status: 201, output: web.issuedPortalLink },
  listPortalLinks: { summary: "List portal links", ...needs("subscription.manage"), input: pageQuery, output: pageOf(web.portalLink) },
  revokePortalLink: { summary: "Revoke a portal link", ...needs("subscription.manage"), output: web.portalLink },

  createTenant: { summary: "Create a tenant", ...needs("tenant.create"), ...scopeCreation },
  listTenants: { summary: "List tenants", ...needs("tenant.create"), ...scopeList },
  createProject: { summary: "Create a project", ...needs("project.manage"), ...scopeCreation },
  listProjects: { summary: "List projects", ...needs("project.manage"), ...scopeList },
  deleteProject: { summary: "Delete a project: stop its sends and purge its data", ...needs("project.manage"), output: deletion.deletedScope },
  createEnvironment: { summary: "Create an environment", ...needs("environment.manage"), ...scopeCreation },
  listEnvironments: { summary: "List environments", ...needs("environment.manage"), ...scopeList },
  deleteEnvironment: { summary: "Delete an environment: stop its sends and purge its data", ...needs("environment.manage"), output: deletion.deletedScope },
  readIdentity: { summary: "Show who the token is, and its grants", ...needsSome(), output: admin.identity },
  readOperationalEvents: { summary: "Show where operational events go", ...needs("environment.manage"), output: admin.operationalEvents },
  setOperationalEvents: { summary: "Choose where operational events go", ...needs("environment.manage"), input: admin.operationalEventsRequest, output: admin.operationalEvents },
  readDispatch: { summary: "Show whether all sending is paused", ...platform, output: admin.dispatchState },
  pauseDispatch: { summary: "Stop all sending", ...platform, output: admin.dispatchState },
  resumeDispatch: { summary: "Start all sending again", ...platform, output: admin.dispatchState },

  ...access,
  createPlatformPrincipal: forPlatform(access.createPrincipal),
  listPlatformPrincipals: forPlatform(access.listPrincipals),
  deactivatePlatformPrincipal: forPlatform(access.deactivatePrincipal),
  createPlatformToken: forPlatform(access.createToken),
  listPlatformTokens: forPlatform(access.listTokens),
  revokePlatformToken: forPlatform(access.revokeToken),
  createPlatformGrant: forPlatform(access.createGrant),
  listPlatformGrants: forPlatform(access.listGrants),
  revokePlatformGrant: forPlatform(access.revokeGrant),
  listPlatformAudit: forPlatform(access.listAudit),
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
