import type { Transaction } from "../database.ts";
import { revisions, subscriptions } from "../schema/index.ts";
import { insertMany } from "../statements.ts";
import { setPaused } from "./flow-control.ts";
import { addSecrets, dropSecret, type NewSecret, retireSecrets } from "./stored-secrets.ts";
import { setEnabled, subscriptionOf } from "./subscriptions.ts";

export type NewRevision = Required<Omit<typeof revisions.$inferInsert, "created_at">>;

/** All that one save writes. */
export interface SaveWrites {
  revision: NewRevision;
  /** Each replaces all of its purpose: at once, unless it has an overlap. */
  secrets: (NewSecret & { overlapSeconds?: number })[];
  droppedSecretIds: string[];
  enables: boolean;
  disables?: boolean;
  resumes: boolean;
}

/**
 * Writes saves of different subscriptions, in a few statements however many are new. A trigger makes each
 * revision its subscription's current one.
 */
export async function writeSaves(tx: Transaction, saves: SaveWrites[]): Promise<void> {
  const first = saves.filter(({ revision }) => revision.revision === 1);
  await insertMany(
    tx,
    subscriptions,
    first.map(({ revision: { tenant_id, project_id, environment_id, subscription_id, name }, disables }) => {
      return { tenant_id, project_id, environment_id, id: subscription_id, name, active: !disables };
    }),
  );
  for (const { revision, secrets, droppedSecretIds, enables, disables, resumes } of saves) {
    if (revision.revision === 1) continue;
    const key = subscriptionOf(revision);
    for (const id of droppedSecretIds) await dropSecret(tx, key, id);
    for (const { purpose, overlapSeconds = null } of secrets)
      await retireSecrets(tx, key, purpose, overlapSeconds);
    if (enables || disables) await setEnabled(tx, key, enables);
    if (resumes) await setPaused(tx, key, false);
  }
  await addSecrets(
    tx,
    saves.flatMap(({ secrets }) => secrets),
  );
  await insertMany(
    tx,
    revisions,
    saves.map(({ revision }) => revision),
  );
}
