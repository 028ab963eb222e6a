import { Problem } from "@weave-outbox/core";
import type { Transaction } from "@weave-outbox/store";
import type { Call } from "../call.ts";
import { Catalogue } from "./catalogue.ts";

/**
 * What a new portal link offers. The default is names and not `*`, which would also match events that were
 * left out of the catalogue on purpose.
 */
export async function offerOf(call: Call, tx: Transaction, asked: string[] | undefined): Promise<string[]> {
  const catalogue = await Catalogue.seenBy(call, tx);
  if (asked) catalogue.requireMatches(asked);
  const offer = asked ?? catalogue.names;
  if (offer.length > 0) return offer;
  const message =
    "Say which event types the link offers in event_types, or add event types to the catalogue first.";
  throw new Problem("WV-VALIDATION", message, "/event_types");
}
