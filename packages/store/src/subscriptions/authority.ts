import type { AuthorityFacts } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import { run } from "../statements.ts";

/** The facts from which core decides whether these revisions may still send, by revision id. */
export async function authoritiesOf(
  tx: Transaction,
  tenantId: string,
  revisionIds: string[],
): Promise<Map<string, AuthorityFacts>> {
  const rows = await run<{ revision_id: string; authority: AuthorityFacts }>(
    tx,
    "select revision_id, authority from weave.revision_authority where tenant_id = $1 and revision_id = any ($2)",
    [tenantId, [...new Set(revisionIds)]],
  );
  return new Map(rows.map((row) => [row.revision_id, row.authority]));
}

export async function authorityOf(
  tx: Transaction,
  tenantId: string,
  revisionId: string,
): Promise<AuthorityFacts | undefined> {
  return (await authoritiesOf(tx, tenantId, [revisionId])).get(revisionId);
}
