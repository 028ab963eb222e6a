import { importEntry, type OutputOf, Problem } from "@weave-outbox/core";
import {
  countEnabled,
  type FoundScope,
  findScopes,
  historiesOf,
  lockProjects,
  type Revision,
  readTenantDefaults,
  reserveIds,
  retryingLocks,
  scopeKeys,
  type Transaction,
} from "@weave-outbox/store";
import type { z } from "zod";
import type { CallTo, Handlers } from "../call.ts";
import { Catalogue } from "../catalogue/catalogue.ts";
import { validate } from "../http/input.ts";
import { ImportScopes } from "./import-scopes.ts";
import type { Plan } from "./plan-save.ts";
import { requireRoomForOneMore } from "./revision-access.ts";
import { planByUrl } from "./url-form.ts";
import { afterPlans, writePlans } from "./write-plans.ts";

type ImportCall = CallTo<"importSubscriptions">;
type Result = OutputOf<"importSubscriptions">["results"][number];

interface Line {
  entry: z.output<typeof importEntry>;
  index: number;
}

// A project, an environment, a subscription and a revision.
const idsPerLine = 4;
const scopeWasDeleted = "its project or environment was deleted";

function failure(error: unknown): Result {
  if (error instanceof Problem) return { result: "failed", error: error.message };
  throw error;
}

/** What has happened since the import that made the current revision, and that this plan would undo. */
function wouldUndo({ previous, revision, enables, disables }: Plan, earlier: Revision[]): string[] {
  if (!previous) return [];
  const { changes } = revision;
  const wasEdited = previous.changed_through !== "import";
  const editor = previous.changed_through === "portal" ? "by the customer" : "outside an import";
  return [
    ...(changes.includes("secret") && !importedItsSecret(previous, earlier)
      ? ["its secret was changed"]
      : []),
    ...(changes.length > 0 && wasEdited ? [`it was last saved ${editor}`] : []),
    ...(enables ? ["it was disabled"] : []),
    ...(disables && previous.enabled_at ? ["it was enabled"] : []),
  ];
}

/** A secret and the revision that brought it have the same time. One that was lost is nobody's to keep. */
function importedItsSecret({ secrets }: Revision, earlier: Revision[]): boolean {
  const newest = secrets.find(({ purpose, retiresAt }) => purpose === "signing" && retiresAt === null);
  const isSource = ({ changed_through, created_at }: Revision): boolean =>
    changed_through === "import" && created_at.getTime() === Date.parse(newest?.storedAt ?? "");
  return !newest || earlier.some(isSource);
}

/**
 * Decides and writes lines in one transaction. A line whose subscription an earlier one has changed must see
 * that change, so it is returned for the next round.
 */
async function importRound(
  call: ImportCall,
  tx: Transaction,
  lines: Line[],
  results: Result[],
): Promise<{ plans: Plan[]; later: Line[] }> {
  const { tenantId } = call.scope;
  const { overwrite, dry_run } = call.input;
  const found = await findScopes(
    tx,
    tenantId,
    lines.map(({ entry }) => entry),
  );
  const projectIds = found.flatMap(({ projectId }) => projectId ?? []);
  await lockProjects(tx, tenantId, projectIds);
  const enabled = await countEnabled(tx, tenantId, projectIds);
  const histories = await historiesOf(
    tx,
    tenantId,
    lines.map(({ entry }, n) => ({ environmentId: found[n]?.environmentId ?? null, name: entry.name })),
  );
  const newId = await reserveIds(tx, idsPerLine * lines.length);
  const catalogue = await Catalogue.seenBy(call, tx, call.input.assume_event_types);
  const { settings: tenantDefaults } = await readTenantDefaults(tx, tenantId);
  const scopes = new ImportScopes(call, newId);
  const plans = new Map<string, Plan>();
  const later: Line[] = [];

  async function decide({ entry, index }: Line, n: number): Promise<Result | undefined> {
    const [place, history] = [found[n], histories[n]];
    if (!place || !history) throw new Error("A lookup returned fewer rows than it was given.");
    const { earlier } = history;
    const scope = scopes.scopeFor(entry, place);
    const identity = `${scope.environmentId}/${entry.name}`;
    if (plans.has(identity)) return void later.push({ entry, index });

    const subscriptionId = earlier[0]?.subscription_id ?? newId();
    const { portal } = entry;
    const saved = await planByUrl(
      tx,
      {
        call,
        scope,
        subscriptionId,
        earlier,
        through: "import",
        portal,
        enables: true,
        tenantDefaults,
        newId,
      },
      entry,
    );
    const plan = entry.enabled
      ? saved
      : { ...saved, enables: false, disables: saved.previous?.enabled ?? true };
    const undone = [
      ...(place.wasDeleted ? [scopeWasDeleted] : []),
      ...(history.wasDeleted ? ["it was deleted"] : []),
      ...wouldUndo(plan, earlier),
    ];
    if (undone.length > 0 && !overwrite) return { result: "unchanged", kept: undone.join(", and ") };
    catalogue.requireMatches(entry.event_types, earlier.at(-1)?.event_types);
    if (!plan.enables && !plan.disables && plan.revision.changes.length === 0) return { result: "unchanged" };

    if (plan.enables) {
      requireRoomForOneMore(call, enabled.get(scope.projectId));
      enabled.set(scope.projectId, (enabled.get(scope.projectId) ?? 0) + 1);
    }
    plans.set(identity, plan);
    return { result: plan.previous ? "updated" : "created" };
  }

  for (const [n, line] of lines.entries()) {
    const result = await decide(line, n).catch(failure);
    if (result) results[line.index] = result;
  }
  if (dry_run) return { plans: [], later };
  const written = [...plans.values()];
  await scopes.create(
    tx,
    written.map(({ revision }) => revision),
  );
  await writePlans(call, tx, written);
  return { plans: written, later };
}

async function importScopes(call: ImportCall, tx: Transaction): Promise<Result[]> {
  const { scopes: wanted = [], overwrite, dry_run } = call.input;
  const found = await findScopes(tx, call.scope.tenantId, wanted);
  const scopes = new ImportScopes(call, await reserveIds(tx, 2 * wanted.length));
  const missing: { project_id: string; environment_id: string }[] = [];
  const results = wanted.map((names, n): Result => {
    const place = found[n] as FoundScope;
    if (place.wasDeleted && !overwrite) return { result: "unchanged", kept: scopeWasDeleted };
    try {
      const scope = scopes.scopeFor(names, place);
      call.require("subscription.manage", [], scope);
      if (place.environmentId) return { result: "unchanged" };
      missing.push(scopeKeys(scope));
      return { result: "created" };
    } catch (error) {
      return failure(error);
    }
  });
  if (!dry_run) await scopes.create(tx, missing);
  return results;
}

export const importHandlers = {
  async importSubscriptions(call) {
    const { db } = call.services;
    const { tenantId } = call.scope;
    const scopes = call.input.scopes && (await retryingLocks(db, tenantId, (tx) => importScopes(call, tx)));
    const results: Result[] = [];
    let lines = (call.input.subscriptions ?? []).flatMap((given, index) => {
      try {
        return { entry: validate(importEntry, given), index };
      } catch (error) {
        results[index] = failure(error);
        return [];
      }
    });
    while (lines.length > 0) {
      const { plans, later } = await retryingLocks(db, tenantId, (tx) =>
        importRound(call, tx, lines, results),
      );
      await afterPlans(call, plans);
      lines = later;
    }
    return { results, scopes };
  },
} satisfies Partial<Handlers>;
