import { createHash, randomBytes } from "node:crypto";
import { and, eq, or } from "drizzle-orm";
import type { PgInsertValue } from "drizzle-orm/pg-core";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { principals, tokens } from "../schema/index.ts";
import { equalIfGiven, type TenantScope, within } from "../scoping.ts";
import { columnsExcept, only } from "../statements.ts";
import { nowUnlessSet } from "../times.ts";
import { isManaged } from "./principals.ts";

export type Token = Omit<typeof tokens.$inferSelect, "sha256">;

const fields = columnsExcept(tokens, "sha256");

export function newToken(prefix: string): string {
  return prefix + randomBytes(32).toString("base64url");
}

// A token is 256 random bits, so a slow hash would add nothing.
export function hashToken(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}

export async function issueToken(
  tx: Transaction,
  values: Omit<PgInsertValue<typeof tokens>, "sha256">,
): Promise<Token & { token: string }> {
  const token = newToken("wv_");
  const row = { ...values, sha256: hashToken(token) };
  return { ...only(await tx.insert(tokens).values(row).returning(fields)), token };
}

export async function findToken(tx: Transaction, tenantId: string, id: string): Promise<Token | undefined> {
  const [token] = await tx
    .select(fields)
    .from(tokens)
    .where(and(eq(tokens.tenant_id, tenantId), eq(tokens.id, id)));
  return token;
}

export function listTokens(
  tx: Transaction,
  homes: TenantScope[],
  query: PageRequest & { principal_id?: string },
): Promise<Page<Token & { principal_name: string }>> {
  return newestFirst(
    tx
      .select({ ...fields, principal_name: principals.name })
      .from(tokens)
      .innerJoin(principals, eq(principals.id, tokens.principal_id)),
    tokens.id,
    and(
      isManaged,
      or(...homes.map((home) => within(principals, home))),
      equalIfGiven(tokens.principal_id, query.principal_id),
    ),
    query,
  );
}

export async function revokeToken(tx: Transaction, id: string): Promise<Token> {
  const revoked_at = nowUnlessSet(tokens.revoked_at);
  return only(await tx.update(tokens).set({ revoked_at }).where(eq(tokens.id, id)).returning(fields));
}
