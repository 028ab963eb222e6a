import type { Database, Transaction } from "../database.ts";
import type { DestinationKey } from "../dispatch/destination-key.ts";
import { only, run } from "../statements.ts";

/** Resuming also closes the breaker, so that the destination is tried at once. */
export async function setPaused(tx: Transaction, key: DestinationKey, paused: boolean): Promise<void> {
  await run(
    tx,
    `update weave.flows
     set pauses = weave.with_pause(pauses, $4),
         pause_reason = case when $4 then 'operator' end,
         probe_at = case when $4 then probe_at end
     where (tenant_id, environment_id, destination_id) = ($1, $2, $3)`,
    [key.tenantId, key.environmentId, key.destinationId, paused],
  );
}

/** Ends the waits of earlier revisions' retries, so that they move to a new URL now and not when they wake. */
export async function hastenSuperseded(
  db: Database,
  { tenantId, environmentId, destinationId }: DestinationKey,
): Promise<void> {
  const limit = 5_000;
  for (let hastened = limit; hastened === limit; ) {
    const values = [tenantId, environmentId, destinationId, limit];
    ({ hastened } = only(
      await db.query<{ hastened: number }>(
        "select weave.hasten_superseded($1, $2, $3, $4) as hastened",
        values,
      ),
    ));
  }
}
