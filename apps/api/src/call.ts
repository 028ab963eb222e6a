import type { IncomingHttpHeaders } from "node:http";
import {
  type Capability,
  can,
  found,
  grantsGiving,
  idSchema,
  type OperationName,
  type OutputOf,
  type ParsedInputOf,
  Problem,
  type routes,
} from "@weave-outbox/core";
import type { AddressPolicy, Keyring, Settings } from "@weave-outbox/runtime";
import {
  type Caller,
  type Database,
  type EnvironmentScope,
  type NewAuditRecord,
  platformTenantId,
  scopeKeys,
  type TenantScope,
  type Transaction,
  writeAudit,
} from "@weave-outbox/store";
import type { GroupCommit } from "./events/group-commit.ts";

/** What differs when the API runs inside an application's process. */
export interface Embedding {
  /** The key of the application's principal, if its own client made this request. */
  keyFor(request: { headers: IncomingHttpHeaders }): Promise<Buffer> | undefined;
  /** What a link made by that client starts with, since its requests name no host. */
  linkOrigin(): string;
}

export interface Services {
  db: Database;
  settings: Settings;
  keyring: Keyring;
  urlPolicy: AddressPolicy;
  groupCommit: GroupCommit;
  /** Tells dispatchers of committed work. With no hints they search for it. */
  wake(hints?: string[]): void;
  embedding?: Embedding;
}

type ScopeOf<Name extends OperationName> = (typeof routes)[Name][1] extends `${string}{environment}${string}`
  ? EnvironmentScope
  : (typeof routes)[Name][1] extends `${string}{project}${string}`
    ? TenantScope & { projectId: string }
    : TenantScope;

/** An answer before it is serialized, when its times may still be dates. */
export type Answer<Value> = Value extends string
  ? Value | Date
  : Value extends object
    ? { [Key in keyof Value]: Answer<Value[Key]> } | Value
    : Value;

export type CallTo<Name extends OperationName> = Call<ScopeOf<Name>, ParsedInputOf<Name>>;
export type Handler<Name extends OperationName> = (call: CallTo<Name>) => Promise<Answer<OutputOf<Name>>>;
export type Handlers = { [Name in OperationName]: Handler<Name> };

type ScopeNames = { project?: string; environment?: string };

/** One authenticated, validated request. */
export class Call<Scope extends TenantScope = TenantScope, Input = unknown> {
  readonly services: Services;
  readonly caller: Caller;
  readonly scope: Scope;
  readonly input: Input;
  /** The path's last parameter, as typed. */
  readonly reference: string;
  /** The path's project and environment, as typed. */
  readonly scopeNames: ScopeNames;
  /** The Host header. */
  readonly host: string;
  /** The traceparent header, which may not be valid. */
  readonly traceparent: string | undefined;
  readonly #requestId: string;

  constructor(
    services: Services,
    caller: Caller,
    input: Input,
    reference: string,
    request: { id: string; host: string; headers: IncomingHttpHeaders; params: ScopeNames },
  ) {
    this.services = services;
    this.caller = caller;
    this.scope = { ...caller.scope, tenantId: caller.scope.tenantId ?? platformTenantId } as Scope;
    this.input = input;
    this.reference = reference;
    this.scopeNames = request.params;
    this.host = request.host;
    this.traceparent = request.headers.traceparent?.toString();
    this.#requestId = request.id;
  }

  /** The path's last parameter as an id. Anything else names nothing. */
  idOf(what: string): string {
    return found(idSchema.safeParse(this.reference).data, what);
  }

  require(capability: Capability, resourceNames: string[] = [], scope: TenantScope = this.scope): void {
    if (!can(this.caller.grants, capability, scope, resourceNames)) throw forbidden([capability]);
  }

  /** For what the path names. To a customer, what is not theirs does not exist. */
  requireOn(what: string, resourceNames: string[], anyOf: Capability[], named?: string): void {
    if (anyOf.some((capability) => can(this.caller.grants, capability, this.scope, resourceNames))) return;
    if (this.caller.portalLink) found(undefined, what, named);
    throw forbidden(anyOf, "or");
  }

  /** The resources on which the caller has any of these throughout the scope. Null means all. */
  resourcesWith(...capabilities: Capability[]): string[] | null {
    const grants = capabilities.flatMap((capability) =>
      grantsGiving(this.caller.grants, capability, this.scope),
    );
    if (grants.length === 0) throw forbidden(capabilities, "or");
    return grants.some(({ resources }) => resources.length === 0)
      ? null
      : grants.flatMap(({ resources }) => resources);
  }

  transact<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.services.db.transaction(this.scope.tenantId, work);
  }

  audit(tx: Transaction, ...what: Parameters<Call["auditRecord"]>): Promise<void> {
    return writeAudit(tx, this.auditRecord(...what));
  }

  auditRecord(
    action: string,
    resourceId: string | null,
    details: Record<string, unknown> = {},
    scope: TenantScope = this.scope,
  ): NewAuditRecord {
    const actor = this.caller.portalLink?.actor;
    return {
      ...scopeKeys(scope),
      principal_id: this.caller.principalId,
      actor: this.caller.portalLink ? "portal" : this.caller.isApplication ? "application" : "api",
      action,
      resource_id: resourceId,
      details: actor ? { ...details, actor } : details,
      request_id: this.#requestId,
    };
  }
}

export function forbidden(missing: readonly Capability[], conjunction: "and" | "or" = "and"): Problem {
  const what = missing.length === 0 ? "a grant" : missing.join(` ${conjunction} `);
  return new Problem(
    "WV-FORBIDDEN",
    `This needs ${what} on this scope or resource. Ask an administrator for a role that gives it.`,
  );
}
