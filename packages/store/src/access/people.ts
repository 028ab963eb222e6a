import { and, eq } from "drizzle-orm";
import type { Transaction } from "../database.ts";
import { principals } from "../schema/index.ts";
import { platformTenantId } from "../scoping.ts";
import { lockRecord, only, run } from "../statements.ts";

/** What the identity provider says of someone. */
export interface Profile {
  issuer: string;
  subject: string;
  name: string;
  groups: string[];
}

export interface Person {
  id: string;
  deactivated_at: Date | null;
}

/** Creates the person, or brings their name and groups up to date. */
export async function recordPerson(
  tx: Transaction,
  profile: Profile,
): Promise<Person & { formerGroups: string[] }> {
  const { issuer, subject, name, groups } = profile;
  await lockRecord(tx, issuer, subject);
  const [known] = await tx
    .select()
    .from(principals)
    .where(
      and(eq(principals.kind, "person"), eq(principals.issuer, issuer), eq(principals.subject, subject)),
    );
  const written = known
    ? tx.update(principals).set({ name, groups }).where(eq(principals.id, known.id)).returning()
    : tx
        .insert(principals)
        .values({ ...profile, tenant_id: platformTenantId, kind: "person" })
        .returning();
  return { ...only(await written), formerGroups: known?.groups ?? [] };
}

/** Undefined if the person holds no grant, and null if none of theirs reaches an environment. */
export async function landingScope(
  tx: Transaction,
  personId: string,
  wanted: string[],
): Promise<string[] | null | undefined> {
  const statement = "select scope from weave.landing_scope($1, $2) as scope";
  return (await run<{ scope: string[] | null }>(tx, statement, [personId, wanted]))[0]?.scope;
}
