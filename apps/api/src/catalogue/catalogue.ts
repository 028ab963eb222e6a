import { isBuiltInEventType, isOffered, Problem } from "@weave-outbox/core";
import { eventTypeNames, type Transaction } from "@weave-outbox/store";
import { closest } from "fastest-levenshtein";
import type { Call } from "../call.ts";

/** The names in a tenant's catalogue, as one caller may know them. */
export class Catalogue {
  /** In order. A portal link knows only of those that it offers. */
  readonly names: string[];
  readonly #exists: boolean;
  readonly #matching: Set<string>;

  /** A dry run may assume types that have yet to be added. */
  static async seenBy(call: Call, tx: Transaction, assumed: string[] = []): Promise<Catalogue> {
    const all = [...(await eventTypeNames(tx, call.scope.tenantId)), ...assumed];
    return new Catalogue(
      all.filter((name) => mayKnowOf(call, name)),
      all.length > 0,
    );
  }

  private constructor(names: string[], exists: boolean) {
    this.names = names;
    this.#exists = exists;
    this.#matching = new Set(names.flatMap(patternsMatching));
  }

  /** Refuses a type or prefix that matches nothing, unless it is among those `kept` from before. */
  requireMatches(wanted: string[], kept: string[] = []): void {
    if (!this.#exists) return;
    const unknown = wanted.find(
      (type) =>
        !this.#matching.has(type) &&
        !kept.includes(type) &&
        !isBuiltInEventType(type) &&
        !type.startsWith("weave."),
    );
    if (unknown !== undefined) throw this.refusal(unknown, "/event_types");
  }

  refusal(unknown: string, path: string): Problem {
    const isPrefix = unknown.endsWith("*");
    const prefixes = isPrefix ? [...this.#matching].filter((pattern) => /.\*$/.test(pattern)) : [];
    const nearest = nearestTo(unknown, prefixes.length > 0 ? prefixes : this.names);
    const fault = isPrefix ? `No event type matches "${unknown}".` : `There is no event type "${unknown}".`;
    const remedy = nearest ? `Did you mean "${nearest}"?` : "Check the list of event types.";
    return new Problem("WV-VALIDATION", `${fault} ${remedy}`, path);
  }
}

export function mayKnowOf({ caller: { portalLink } }: Call, name: string): boolean {
  return !portalLink || isOffered(portalLink.event_types, name);
}

function patternsMatching(name: string): string[] {
  const prefixes = Array.from(name.matchAll(/[./:]/g), ({ index }) => `${name.slice(0, index + 1)}*`);
  return [name, ...prefixes, "*"];
}

function nearestTo(unknown: string, candidates: string[]): string | undefined {
  const lowered = candidates.map((candidate) => candidate.toLowerCase());
  return candidates[lowered.indexOf(closest(unknown.toLowerCase(), lowered))];
}
