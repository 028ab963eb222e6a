import type { AuthorityFacts } from "@weave-outbox/core";
import type { Transaction } from "../database.ts";
import { run } from "../statements.ts";

/** The facts from which core decides whether these revisions may still send, by revision id. */
export async function authoritiesOf(
  tx: Transaction,
  tenantId: string,
  subscriptionIds: string[],
): Promise<Map<string, AuthorityFacts>> {
  const rows = await run<{ subscription_id: string; authority: AuthorityFacts }>(
    tx,
    "select subscription_id, authority from weave.subscription_authority where tenant_id = $1 and subscription_id = any ($2)",
    [tenantId, [...new Set(subscriptionIds)]],
  );
  return new Map(rows.map((row) => [row.subscription_id, row.authority]));
}

export async function authorityOf(
  tx: Transaction,
  tenantId: string,
  subscriptionId: string,
): Promise<AuthorityFacts | undefined> {
  return (await authoritiesOf(tx, tenantId, [subscriptionId])).get(subscriptionId);
}
