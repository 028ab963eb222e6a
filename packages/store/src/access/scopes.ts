import { idSchema } from "@weave-outbox/core";
import { and, eq, isNull, or, type SQL } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { newestFirst, type Page, type PageRequest } from "../paging.ts";
import { environments, projects, tenants } from "../schema/index.ts";
import { type TenantScope, within } from "../scoping.ts";
import { only, run } from "../statements.ts";

export interface ScopeRecord {
  id: string;
  name: string;
  created_at: Date;
}

/** A tenant under the platform (null), a project under a tenant, or an environment under a project. */
type Parent = Omit<TenantScope, "environmentId"> | null;

interface Children {
  table: typeof tenants | typeof projects | typeof environments;
  where?: SQL;
}

function childrenOf(parent: Parent): Children {
  if (parent === null) return { table: tenants };
  const table = parent.projectId === null ? projects : environments;
  return { table, where: within(table, { ...parent, environmentId: null }, isNull(table.deleted_at)) };
}

function fieldsOf(table: Children["table"]): Pick<Children["table"], keyof ScopeRecord> {
  return { id: table.id, name: table.name, created_at: table.created_at };
}

/** Creates it unless a live one has the name. */
export async function ensureScope(
  tx: Transaction,
  parent: Parent,
  name: string,
): Promise<ScopeRecord & { isNew: boolean }> {
  const { table, where } = childrenOf(parent);
  const fields = fieldsOf(table);
  const values = { name, tenant_id: parent?.tenantId, project_id: parent?.projectId };
  const [made] = await tx.insert(table).values(values).onConflictDoNothing().returning(fields);
  if (made) return { ...made, isNew: true };
  const [existing] = await tx
    .select(fields)
    .from(table)
    .where(and(where, eq(table.name, name)));
  // None, if it was deleted between the two statements.
  return existing ? { ...existing, isNew: false } : ensureScope(tx, parent, name);
}

/** Whether this id or name stands for a deleted project or environment, and for no live one. */
export async function isDeletedScope(
  tx: Transaction,
  parent: NonNullable<Parent>,
  reference: string,
): Promise<boolean> {
  const table = parent.projectId === null ? projects : environments;
  const id = idSchema.safeParse(reference).data;
  const isNamed = or(eq(table.name, reference), id ? eq(table.id, id) : undefined);
  const holders = await tx
    .select({ deleted_at: table.deleted_at })
    .from(table)
    .where(within(table, { ...parent, environmentId: null }, isNamed));
  return holders.length > 0 && holders.every(({ deleted_at }) => deleted_at);
}

export function listScopes(tx: Transaction, parent: Parent, page: PageRequest): Promise<Page<ScopeRecord>> {
  const { table, where } = childrenOf(parent);
  const fields = fieldsOf(table);
  return newestFirst(tx.select(fields).from(table), table.id, where, page);
}

/** Looks up part of a tenant by ids or names. A part that is left out, or is not found, is null. */
export async function resolveScope(
  tx: Transaction,
  tenantId: string,
  { project, environment }: { project?: string; environment?: string },
): Promise<TenantScope> {
  return only(
    await run<TenantScope>(
      tx,
      `select $1::uuid as "tenantId", project_id as "projectId", environment_id as "environmentId"
       from weave.resolve_scope($1, $2, $3)`,
      [tenantId, project, environment],
    ),
  );
}
