// Deciding a save needs no database, so that one save and a whole import follow the same rules.
import { isDeepStrictEqual } from "node:util";
import {
  compileFilter,
  defaultRetryPolicy,
  type ParsedInputOf,
  Problem,
  type SubscriptionDefaults,
} from "@weave-outbox/core";
import type { FormatName } from "@weave-outbox/core/wire";
import {
  type EnvironmentScope,
  type NewRevision,
  type Revision,
  resourceNamesOf,
  type SaveWrites,
  scopeKeys,
} from "@weave-outbox/store";
import type { Call } from "../call.ts";
import { requireCustomersSave, requireNoGain } from "../portal/confinement.ts";
import { requireReadAuthority } from "./revision-access.ts";

export type SaveRequest = ParsedInputOf<"saveSubscription">;
export type UrlRequest = Extract<SaveRequest, { url: string }>;

/** A save about to be decided, under its project's lock. */
export interface Save {
  call: Call;
  scope: EnvironmentScope;
  subscriptionId: string;
  /** Oldest first. */
  earlier: Revision[];
  through: NewRevision["changed_through"];
  /** Whether the customer will manage it through portal links. */
  portal: boolean;
  /** Whether a disabled subscription is to be enabled. */
  enables: boolean;
  tenantDefaults: SubscriptionDefaults;
  newId(): string;
}

export interface Plan extends SaveWrites {
  /** The revision that it follows. */
  previous: Revision | undefined;
  /** By URL, what the receiver will verify with. */
  secret?: string;
}

export interface SecretChanges {
  /** By the name of their field in a request. */
  added: Record<string, SaveWrites["secrets"][number]>;
  droppedIds: string[];
}

export type Credentials = Pick<NewRevision, "signing" | "auth" | "tls"> &
  Partial<Pick<NewRevision, "own_header_names">>;
type Address = Credentials &
  Pick<
    NewRevision,
    "kind" | "url" | "path" | "connection_id" | "binding_id" | "signing_slot" | "principal_id"
  >;
export type Options = Omit<
  NewRevision,
  | keyof Address
  | keyof ReturnType<typeof scopeKeys>
  | "id"
  | "subscription_id"
  | "revision"
  | "portal"
  | "changed_by"
  | "changed_through"
  | "changes"
  | "defaults"
>;

/** The checks that come before any other, since the others' refusals would tell something of the subscription. */
export function requireTurnToSave({ call, scope, earlier }: Save, request: SaveRequest): void {
  const current = earlier.at(-1);
  if (call.caller.portalLink) requireCustomersSave(request, earlier);
  if (current) call.require("subscription.manage", resourceNamesOf(current), scope);
  const { if_revision } = request;
  if (if_revision === undefined || if_revision === (current?.revision ?? 0)) return;
  const message =
    if_revision === 0
      ? "A subscription has this name already. Choose another, or edit that one."
      : current
        ? `Someone has changed this subscription: it is at ${call.caller.portalLink ? "version" : "revision"} ${current.revision}, not ${if_revision}. Read it again, then repeat your edit.`
        : "This subscription no longer exists. Leave out if_revision to create it.";
  throw new Problem("WV-VERSION-CONFLICT", message, if_revision === 0 ? "/name" : "/if_revision");
}

/** A subscription keeps the defaults that it was created with, so changing the tenant's changes no receiver. */
function defaultsOf({ earlier, tenantDefaults }: Save): SubscriptionDefaults {
  return earlier.at(-1)?.defaults ?? tenantDefaults;
}

export function withDefaults(save: Save, request: UrlRequest): UrlRequest {
  const { envelope, header_prefix, ...others } = defaultsOf(save);
  const isStandard = (request.format ?? others.format ?? "standard") === "standard";
  const given = Object.entries(request).filter(([, value]) => value !== undefined);
  return {
    ...others,
    ...(isStandard && { envelope, header_prefix }),
    ...(Object.fromEntries(given) as UrlRequest),
  };
}

/** A request's options, with the defaults of its form. */
export function optionsOf(
  { earlier }: Save,
  request: SaveRequest,
  defaultFormat: FormatName,
  defaultStatuses: number[] | null,
): Options {
  const { name, event_types, format = defaultFormat, envelope = true, header_prefix = "webhook" } = request;
  if (format !== "standard" && (!envelope || header_prefix !== "webhook")) {
    throw new Problem(
      "WV-VALIDATION",
      `envelope and header_prefix apply only to format standard, and the format is ${format}.`,
      envelope ? "/header_prefix" : "/envelope",
    );
  }
  const current = earlier.at(-1);
  const { filter = {} } = request;
  const filter_path = compileFilter(filter);
  return {
    name,
    event_types,
    filter: filter_path === null ? null : filter,
    filter_path,
    format,
    envelope,
    header_prefix,
    statuses: request.statuses ?? defaultStatuses,
    retry: request.retry ?? defaultRetryPolicy(format),
    timeout_seconds: request.timeout_seconds ?? null,
    rate_limit_per_second: request.rate_limit_per_second ?? null,
    ordered: request.ordered ?? false,
    disable_after_days: request.disable_after_days ?? null,
    keep_responses: "keep_responses" in request && request.keep_responses === true,
    send_traceparent: request.send_traceparent ?? false,
    description: (request.description ?? current?.description) || null,
    metadata: request.metadata ?? current?.metadata ?? {},
  };
}

export function finishPlan(
  save: Save,
  options: Options,
  address: Address,
  secrets: SecretChanges = { added: {}, droppedIds: [] },
): Plan {
  const { call, scope, earlier, portal } = save;
  const { portalLink } = call.caller;
  const previous = earlier.at(-1);
  // Events that earlier revisions matched can be sent or replayed to this one, so it exports them too.
  if (!portalLink && previous && [previous.kind, address.kind].includes("url")) {
    requireReadAuthority(
      call,
      previous,
      earlier.flatMap(({ event_types }) => event_types),
    );
  }
  const terms = { ...options, ...address, portal };
  const plan: Plan = {
    previous,
    revision: {
      ...scopeKeys(scope),
      own_header_names: null,
      ...terms,
      defaults: address.kind === "url" ? defaultsOf(save) : {},
      id: save.newId(),
      subscription_id: save.subscriptionId,
      revision: (previous?.revision ?? 0) + 1,
      changed_by: call.caller.principalId,
      changed_through: save.through,
      changes: previous
        ? [...new Set([...changedFields(previous, terms), ...Object.keys(secrets.added)])]
        : [],
    },
    secrets: Object.values(secrets.added),
    droppedSecretIds: secrets.droppedIds,
    enables: previous ? save.enables && !previous.enabled : true,
    // A 410 came from the old address, and says nothing about the new one.
    resumes: previous?.pause_reason === "gone" && previous.kind === "url" && previous.url !== address.url,
  };
  if (portalLink) requireNoGain(portalLink.event_types, earlier, plan.revision, plan.enables);
  return plan;
}

function changedFields(previous: Revision, terms: Options & Address & { portal: boolean }): string[] {
  const { kind, binding_id, principal_id, path, connection_id, own_header_names, filter_path, ...named } =
    terms;
  const compared = { ...named, ...(kind === "reviewed" && { path }) };
  return [
    ...Object.entries(compared).flatMap(([field, value]) =>
      isDeepStrictEqual(value, Reflect.get(previous, field)) ? [] : field,
    ),
    ...(connection_id === previous.connection_id ? [] : ["connection_revision_id"]),
  ];
}
