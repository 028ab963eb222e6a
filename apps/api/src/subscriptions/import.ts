import { importEntry, type OutputOf } from "@weave-outbox/core";
import { type EnvironmentScope, resolveScope, type Transaction } from "@weave-outbox/store";
import { createScope } from "../access/scopes.ts";
import type { Call, Handlers } from "../call.ts";
import { validate } from "../http/input.ts";
import { requireFitForPortal } from "../portal/confinement.ts";
import { beginSave } from "./save-revision.ts";
import { type BulkCall, trySave } from "./try-save.ts";
import { saveByUrl } from "./url-form.ts";

type ImportResult = OutputOf<"importSubscriptions">["results"][number];

async function ensureEnvironment(
  call: Call,
  tx: Transaction,
  names: { project: string; environment: string },
): Promise<EnvironmentScope> {
  const known = await resolveScope(tx, call.scope.tenantId, names);
  if (!known.projectId) call.require("project.manage");
  const project = {
    ...call.scope,
    projectId: known.projectId ?? (await createScope(call, tx, call.scope, names.project)).id,
  };
  if (!known.environmentId) call.require("environment.manage", [], project);
  return {
    ...project,
    environmentId: known.environmentId ?? (await createScope(call, tx, project, names.environment)).id,
  };
}

async function importOne(call: BulkCall, given: unknown): Promise<ImportResult> {
  let result: ImportResult["result"] = "failed";
  const error = await trySave(call, async (tx) => {
    const entry = validate(importEntry, given);
    const save = await beginSave(call, tx, await ensureEnvironment(call, tx, entry), entry.name);
    if (entry.portal) requireFitForPortal(save.earlier);
    const { revision } = await saveByUrl({ ...save, portal: entry.portal }, entry, true);
    result = revision === save.earlier.at(-1) ? "unchanged" : revision.revision === 1 ? "created" : "updated";
    return result === "unchanged" ? null : revision;
  });
  return error ? { result: "failed", error } : { result };
}

export const importHandlers = {
  async importSubscriptions(call) {
    const results: ImportResult[] = [];
    for (const entry of call.input.subscriptions) results.push(await importOne(call, entry));
    return { results };
  },
} satisfies Partial<Handlers>;
