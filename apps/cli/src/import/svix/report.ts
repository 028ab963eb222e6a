import type { OutputOf } from "@weave-outbox/sdk";
import type { PlatformFlags } from "../../commands/shared-flags.ts";
import { printRecord } from "../../output/print.ts";

export type Outcome = OutputOf<"importSubscriptions">["results"][number];
type Kind = "event_types" | "applications" | "endpoints";

const none = (): Record<Outcome["result"], number> => ({ created: 0, updated: 0, unchanged: 0, failed: 0 });

/** What became of each record. An item is an event type's name, a project, or `project/subscription`. */
export class Report {
  defaults = "";
  readonly #counts = { event_types: none(), applications: none(), endpoints: none() };
  readonly #errors: { item: string; error: string }[] = [];
  readonly #kept: { item: string; because: string }[] = [];
  readonly #leftOut: { item: string; what: string }[] = [];
  readonly #notInSvix: { item: string; remedy: string }[] = [];

  get hasFailures(): boolean {
    return this.#errors.length > 0;
  }

  get hasKept(): boolean {
    return this.#kept.length > 0;
  }

  record(kind: Kind, item: string, { result, error, kept }: Outcome): void {
    this.#counts[kind][result]++;
    if (error) this.#errors.push({ item, error });
    if (kept) this.#kept.push({ item, because: kept });
  }

  leaveOut(item: string, parts: string[]): void {
    if (parts.length > 0) this.#leftOut.push({ item, what: parts.join("; ") });
  }

  recordNotInSvix(item: string): void {
    this.#notInSvix.push({
      item,
      remedy: "It is still enabled here. Delete it if it was deleted or renamed in Svix.",
    });
  }

  print(output: PlatformFlags["output"]): void {
    const counts =
      output === "json"
        ? this.#counts
        : { totals: Object.entries(this.#counts).map(([kind, counts]) => ({ kind, ...counts })) };
    const lists = {
      left_out: this.#leftOut,
      not_in_svix: this.#notInSvix,
      kept: this.#kept,
      errors: this.#errors,
    };
    for (const list of Object.values(lists)) list.sort((a, b) => a.item.localeCompare(b.item));
    printRecord({ defaults: this.defaults, ...lists, ...counts }, output);
  }
}
