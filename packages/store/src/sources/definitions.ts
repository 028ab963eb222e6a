import { type Change, type ParsedInputOf, Problem } from "@weave-outbox/core";
import { and, eq } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { mapPage, newestFirst, type Page, type PageRequest } from "../paging.ts";
import { definitions } from "../schema/index.ts";
import { type TenantScope, within } from "../scoping.ts";
import { only } from "../statements.ts";
import { announce, type Recorded, type WithEvent, withEvent } from "./changes.ts";

export type Definition = typeof definitions.$inferSelect;

export async function publishDefinition(
  tx: Transaction,
  scope: TenantScope & { projectId: string },
  request: ParsedInputOf<"publishDefinition">,
): Promise<Recorded<Definition>> {
  const values = { ...request, tenant_id: scope.tenantId, project_id: scope.projectId };
  const [made] = await tx.insert(definitions).values(values).onConflictDoNothing().returning();
  if (made) return announce(tx, scope, made, publication(made));
  const { kind, name, version, digest } = request;
  const sameVersion = and(
    eq(definitions.kind, kind),
    eq(definitions.name, name),
    eq(definitions.version, version),
  );
  const known = only(
    await tx
      .select()
      .from(definitions)
      .where(within(definitions, scope, sameVersion)),
  );
  if (known.digest === digest) return { record: withEvent(known, publication(known)) };
  throw new Problem(
    "WV-VERSION-CONFLICT",
    `${name}@${version} is published with another digest. Publish a new version.`,
    "/digest",
  );
}

export async function findDefinition(
  tx: Transaction,
  scope: TenantScope,
  id: string,
): Promise<Definition | undefined> {
  const [definition] = await tx
    .select()
    .from(definitions)
    .where(within(definitions, scope, eq(definitions.id, id)));
  return definition;
}

export async function listDefinitions(
  tx: Transaction,
  scope: TenantScope,
  page: PageRequest,
): Promise<Page<WithEvent<Definition>>> {
  const rows = await newestFirst(
    tx.select().from(definitions),
    definitions.id,
    within(definitions, scope),
    page,
  );
  return mapPage(rows, (row) => withEvent(row, publication(row)));
}

function publication({ project_id, id }: Definition): Change {
  return { type: "definition.published", scopeId: project_id, resourceId: id };
}
