import { and, eq, gt, sql } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { type Page, type PageRequest, toPage } from "../paging.ts";
import { attempts, revisions } from "../schema/index.ts";
import { type EnvironmentScope, within } from "../scoping.ts";
import { columnsExcept } from "../statements.ts";

const fields = columnsExcept(attempts, "tenant_id", "environment_id", "delivery_id", "revision_id");

export type Attempt = Pick<typeof attempts.$inferSelect, keyof typeof fields> & {
  revision_id: string;
  revision: number;
};

export async function listAttempts(
  tx: Transaction,
  scope: EnvironmentScope,
  delivery: { id: string; revision_id: string },
  { limit, cursor = "0" }: PageRequest,
): Promise<Page<Attempt>> {
  const used = sql`coalesce(${attempts.revision_id}, ${delivery.revision_id})`;
  const rows = await tx
    .select({ ...fields, revision_id: revisions.id, revision: revisions.revision })
    .from(attempts)
    .innerJoin(revisions, and(eq(revisions.tenant_id, attempts.tenant_id), eq(revisions.id, used)))
    .where(
      within(attempts, scope, eq(attempts.delivery_id, delivery.id), gt(attempts.generation, Number(cursor))),
    )
    .orderBy(attempts.generation)
    .limit(limit + 1);
  return toPage(rows, limit, (attempt) => attempt.generation);
}
