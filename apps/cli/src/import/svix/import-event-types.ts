import { WeaveApiError, type WeaveClient } from "@weave-outbox/sdk";
import type { Outcome } from "./report.ts";
import type { EventType } from "./svix-api.ts";
import { translateEventType } from "./translate.ts";

/** Alone, because a save of several is all or none. One that is in the catalogue already may have been edited there. */
export async function importEventType(
  weave: WeaveClient,
  type: EventType,
  { dryRun, overwrite }: { dryRun?: boolean; overwrite?: boolean },
): Promise<Outcome> {
  const event_types = [translateEventType(type)];
  try {
    const { results } = await weave.saveEventTypes({ event_types, dry_run: true });
    if (results[0]?.result === "unchanged") return { result: "unchanged" };
    const isNew = results[0]?.result === "created";
    if (!isNew && !overwrite) return { result: "unchanged", kept: "the catalogue describes it differently" };
    if (results[0]?.was_deleted && !overwrite) return { result: "unchanged", kept: "it was deleted" };
    if (!dryRun) await weave.saveEventTypes({ event_types });
    return { result: isNew ? "created" : "updated" };
  } catch (error) {
    if (error instanceof WeaveApiError && error.code === "WV-VALIDATION")
      return { result: "failed", error: error.message };
    throw error;
  }
}
