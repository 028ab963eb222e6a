import {
  type Capability,
  covers,
  type Grant,
  noSuchScope,
  type Operation,
  Problem,
  portalTokenPrefix,
  roleCapabilities,
  scopeNameSchema,
  sessionBearer,
} from "@weave-outbox/core";
import { Batcher } from "@weave-outbox/runtime";
import { authenticate, type Caller, type Credential, type Database } from "@weave-outbox/store";
import type { FastifyRequest } from "fastify";
import { type Embedding, forbidden } from "../call.ts";
import { admitPortalLink } from "../portal/admission.ts";
import type { SignIn } from "../sign-in/routes.ts";

interface Lookup {
  credential: Credential;
  resolve(caller: Caller | null): void;
  reject(error: unknown): void;
}

export type PathScope = Omit<Credential, "token" | "key">;

const parts = [
  ["tenant", "tenantId"],
  ["project", "projectId"],
  ["environment", "environmentId"],
] as const;

/**
 * Requests share a lookup only if it starts after they arrive, and nothing is cached, so a revocation
 * applies to the very next request.
 */
export class Authenticator {
  readonly #db: Database;
  readonly #signIn: SignIn | undefined;
  readonly #embedding: Embedding | undefined;
  readonly #waiting = new Map<string, Promise<Caller | null>>();
  readonly #batcher: Batcher<Lookup>;

  constructor(db: Database, signIn: SignIn | undefined, embedding: Embedding | undefined) {
    this.#embedding = embedding;
    this.#signIn = signIn;
    this.#db = db;
    this.#batcher = new Batcher(async (lookups) => {
      this.#waiting.clear();
      try {
        const callers = await authenticate(
          db,
          lookups.map(({ credential }) => credential),
        );
        for (const [index, { resolve }] of lookups.entries()) resolve(callers[index] ?? null);
      } catch (error) {
        for (const { reject } of lookups) reject(error);
      }
    });
  }

  /** The caller, if the token is good, the path's scope exists and some grant opens the operation there. */
  async admit(request: FastifyRequest, path: PathScope, operation: Operation): Promise<Caller> {
    const bearer = /^bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
    const token = bearer === sessionBearer ? this.#signIn?.cookies.sessionOf(request) : bearer;
    if (token?.startsWith(portalTokenPrefix))
      return admitPortalLink(this.#db, credentialOf(token, path), operation, (maker) =>
        this.#withGroups(maker),
      );
    const key = this.#embedding?.keyFor(request);
    const holder = key
      ? await this.#application(await key, path)
      : token
        ? await this.#lookUp(token, path)
        : null;
    const caller = holder && (await this.#withGroups(holder));
    if (!caller) {
      throw new Problem(
        "WV-UNAUTHENTICATED",
        bearer === sessionBearer
          ? "Your session has ended. Sign in again."
          : "Send Authorization: Bearer with an API token that has not expired or been revoked.",
      );
    }
    const missing = parts.find(([part, id]) => path[part] !== undefined && caller.scope[id] === null)?.[0];
    const isOpen = caller.grants.some((grant) => opens(grant, operation, caller));
    if (isOpen && operation.createsScope && missing !== "tenant") return caller;
    // Only someone who could have used it learns that it does not exist.
    if (missing && caller.grants.some((grant) => covers(grant, caller.scope))) {
      throw noSuchScope(missing, path[missing]);
    }
    if (missing || !isOpen) throw forbidden(operation.capabilities, "or");
    return caller;
  }

  /** Null for a person whose session has ended, as all have if signing in is turned off. */
  async #withGroups(caller: Caller): Promise<Caller | null> {
    return caller.isPerson ? (this.#signIn?.sessions.withGroups(caller) ?? null) : caller;
  }

  async #application(key: Buffer, path: PathScope): Promise<Caller | null> {
    // No request can send an empty token, so none shares this lookup.
    const caller = await this.#lookUp("", path, key);
    return caller && { ...caller, isApplication: true };
  }

  #lookUp(token: string, { tenant, project, environment }: PathScope, key?: Buffer): Promise<Caller | null> {
    const question = JSON.stringify([token, tenant, project, environment]);
    let lookup = this.#waiting.get(question);
    if (!lookup) {
      const credential = { ...credentialOf(token, { tenant, project, environment }), key };
      lookup = new Promise((resolve, reject) => this.#batcher.add({ credential, resolve, reject }));
      this.#waiting.set(question, lookup);
    }
    return lookup;
  }
}

/** What cannot be a name, such as one with a NUL, must not reach the statement that others share. */
function credentialOf(token: string, { tenant, project, environment }: PathScope): Credential {
  const named = (part?: string): string | undefined => scopeNameSchema.safeParse(part).data;
  return { token, tenant: named(tenant), project: named(project), environment: named(environment) };
}

function opens(grant: Grant, { capabilities, narrowed }: Operation, { scope }: Caller): boolean {
  const held: readonly Capability[] = roleCapabilities[grant.role];
  if (capabilities.length > 0 && !capabilities.some((capability) => held.includes(capability))) return false;
  return narrowed
    ? covers(grant, scope) || covers(scope, grant)
    : covers(grant, scope) && grant.resources.length === 0;
}
