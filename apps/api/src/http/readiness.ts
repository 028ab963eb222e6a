import { setTimeout as sleep } from "node:timers/promises";
import { type Database, schemaState } from "@weave-outbox/store";

const patienceMs = 2_000;

/**
 * Whether the database answers, with a schema that this release can use. Probes share one query, so that
 * they cannot use up the pool while the database is silent.
 */
export function readinessOf(db: Database): () => Promise<boolean> {
  let asking: Promise<boolean> | undefined;
  return () => {
    asking ??= schemaState(db)
      .then(
        (state) => state === "current",
        () => false,
      )
      .finally(() => {
        asking = undefined;
      });
    return Promise.race([asking, sleep(patienceMs, false, { ref: false })]);
  };
}
