import { eq, gt } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { type Page, type PageRequest, toPage } from "../paging.ts";
import { attempts } from "../schema/index.ts";
import { type EnvironmentScope, within } from "../scoping.ts";
import { columnsExcept } from "../statements.ts";

const fields = columnsExcept(attempts, "tenant_id", "environment_id", "delivery_id");

export async function listAttempts(
  tx: Transaction,
  scope: EnvironmentScope,
  deliveryId: string,
  { limit, cursor = "0" }: PageRequest,
): Promise<Page<Pick<typeof attempts.$inferSelect, keyof typeof fields>>> {
  const rows = await tx
    .select(fields)
    .from(attempts)
    .where(
      within(attempts, scope, eq(attempts.delivery_id, deliveryId), gt(attempts.generation, Number(cursor))),
    )
    .orderBy(attempts.generation)
    .limit(limit + 1);
  return toPage(rows, limit, (attempt) => attempt.generation);
}
