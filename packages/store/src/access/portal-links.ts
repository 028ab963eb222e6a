import { portalTokenPrefix } from "@weave-outbox/core";
import { eq, sql } from "drizzle-orm";
import type { Database, Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { portalLinks } from "../schema/index.ts";
import { type EnvironmentScope, scopeKeys, within } from "../scoping.ts";
import { columnsExcept, only, run } from "../statements.ts";
import { nowUnlessSet, secondsFromNow } from "../times.ts";
import type { Caller, Credential } from "./authenticate.ts";
import { hashToken, newToken } from "./tokens.ts";

const fields = columnsExcept(portalLinks, "sha256", "token_id");

export type PortalLink = Pick<typeof portalLinks.$inferSelect, keyof typeof fields>;

export interface PortalAccess {
  link: NonNullable<Caller["portalLink"]>;
  environmentId: string;
  maker: Caller;
  /** The customer's own. */
  subscriptionIds: string[];
}

export async function issuePortalLink(
  tx: Transaction,
  scope: EnvironmentScope,
  terms: Pick<
    typeof portalLinks.$inferInsert,
    "token_id" | "event_types" | "read_only" | "return_url" | "actor"
  > & { expires_in_seconds: number },
  latestEnd: string | null = null,
): Promise<PortalLink & { token: string }> {
  const token = newToken(portalTokenPrefix);
  const expires_at = sql`least(${secondsFromNow(terms.expires_in_seconds)}, ${latestEnd}::timestamptz)`;
  const values = { ...scopeKeys(scope), ...terms, expires_at, sha256: hashToken(token) };
  return { ...only(await tx.insert(portalLinks).values(values).returning(fields)), token };
}

/** Forgets some of a tenant's links that expired over a week ago. It waits for no other caller. */
export async function prunePortalLinks(tx: Transaction, tenantId: string): Promise<void> {
  await run(
    tx,
    `delete from weave.portal_links where ctid = any (array(
       select ctid from weave.portal_links
       where tenant_id = $1 and expires_at < now() - interval '7 days'
       order by expires_at limit 100
       for update skip locked
     ))`,
    [tenantId],
  );
}

export function listPortalLinks(
  tx: Transaction,
  scope: EnvironmentScope,
  page: PageRequest,
): Promise<Page<PortalLink>> {
  return newestFirst(tx.select(fields).from(portalLinks), portalLinks.id, within(portalLinks, scope), page);
}

/** By link id. Null where the maker's token has ended. */
export async function makersOfPortalLinks(
  db: Database,
  { tenantId, environmentId }: EnvironmentScope,
  linkIds: string[],
): Promise<Map<string, Caller | null>> {
  const rows = await db.query<{ id: string; maker: Caller | null }>(
    "select id, maker from weave.portal_link_makers($1, $2, $3)",
    [tenantId, environmentId, linkIds],
  );
  return new Map(rows.map(({ id, maker }) => [id, maker]));
}

export async function revokePortalLink(
  tx: Transaction,
  scope: EnvironmentScope,
  id: string,
): Promise<PortalLink | undefined> {
  const [link] = await tx
    .update(portalLinks)
    .set({ revoked_at: nowUnlessSet(portalLinks.revoked_at) })
    .where(within(portalLinks, scope, eq(portalLinks.id, id)))
    .returning(fields);
  return link;
}

export async function authenticatePortalLink(
  db: Database,
  { token, tenant, project, environment }: Credential,
): Promise<PortalAccess | null> {
  const rows = await db.query<{ access: PortalAccess | null }>(
    "select weave.authenticate_portal_link($1, $2, $3, $4) as access",
    [hashToken(token), tenant, project, environment],
  );
  return only(rows).access;
}
