import { visibleText } from "@weave-outbox/core/visible-text";
import type { BulkResult } from "@weave-outbox/sdk";

const plurals = { delivery: "deliveries", event: "events" };

/** Says in sentences what a bulk command did, or would do. `verb` is in both forms, such as close and Closed. */
export function describeBulk(verb: string, done: string, thing: keyof typeof plurals) {
  return ({ processed, skipped }: BulkResult, isDryRun: boolean): string => {
    const things = processed === 1 ? thing : plurals[thing];
    const skips = Object.entries(skipped).map(
      ([reason, count]) => `${isDryRun ? "Would skip" : "Skipped"} ${count}: ${reason.replaceAll("_", " ")}.`,
    );
    return [`${isDryRun ? `Would ${verb}` : done} ${processed} ${things}.`, ...skips]
      .map(visibleText)
      .join("\n");
  };
}
