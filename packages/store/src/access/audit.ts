import { and, eq, getTableColumns, or, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { auditRecords, principals } from "../schema/index.ts";
import { equalIfGiven, type TenantScope, within } from "../scoping.ts";
import { insertMany } from "../statements.ts";

export type NewAuditRecord = typeof auditRecords.$inferInsert;

// Links are forgotten a week after they end, so each record of a link's keeps its actor.
const principalName = sql<string | null>`case ${auditRecords.actor}
  when 'portal' then ${auditRecords.details} ->> 'actor' else ${principals.name} end`;

export function writeAudit(tx: Transaction, ...records: NewAuditRecord[]): Promise<void> {
  return insertMany(tx, auditRecords, records);
}

export function listAudit(
  tx: Transaction,
  scopes: TenantScope[],
  query: PageRequest & { principal_id?: string; action?: string; resource_id?: string },
): Promise<Page<typeof auditRecords.$inferSelect & { principal_name: string | null }>> {
  return newestFirst(
    tx
      .select({ ...getTableColumns(auditRecords), principal_name: principalName })
      .from(auditRecords)
      .leftJoin(principals, eq(principals.id, auditRecords.principal_id)),
    auditRecords.id,
    and(
      or(...scopes.map((scope) => within(auditRecords, scope))),
      equalIfGiven(auditRecords.principal_id, query.principal_id),
      equalIfGiven(auditRecords.action, query.action),
      equalIfGiven(auditRecords.resource_id, query.resource_id),
    ),
    query,
  );
}
