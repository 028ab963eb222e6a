import type { Grant, OutputOf, Scope } from "@weave-outbox/core";
import type { Database } from "../database.ts";
import { hashToken } from "./tokens.ts";

export interface Credential {
  token: string;
  /** The application's key, which stands in the place of the token's hash. */
  key?: Buffer;
  tenant?: string;
  project?: string;
  environment?: string;
}

export interface Caller {
  tokenId: string;
  /** Set for a portal link, whose id then stands as the principal's. */
  portalLink?: NonNullable<OutputOf<"readSession">["portal_link"]>;
  principalId: string;
  principalName: string;
  /** Whether the token is the session of someone who signed in. */
  isPerson: boolean;
  /** Set for the client of an application that runs Weave in its own process. */
  isApplication?: true;
  sessionEndsAt?: string;
  /** What the request's path names. A part that it leaves out, or that does not exist, is null. */
  scope: Scope;
  scopeName: string;
  grants: Grant[];
}

export async function authenticate(db: Database, credentials: Credential[]): Promise<(Caller | null)[]> {
  const rows = await db.call<{ caller: Caller | null }>(
    "authenticate",
    "select caller from weave.authenticate($1, $2, $3, $4) as caller",
    [
      credentials.map(({ token, key }) => (key ?? hashToken(token)).toString("hex")),
      credentials.map(({ tenant }) => tenant),
      credentials.map(({ project }) => project),
      credentials.map(({ environment }) => environment),
    ],
  );
  return rows.map(({ caller }) => caller);
}
