import pg from "pg";
import { thisRelease } from "../migrations/files.ts";
import { checkServer } from "../migrations/migrate.ts";
import { MigrationError } from "../migrations/session.ts";
import { only } from "../statements.ts";
import { grantRoles, missingRoles } from "./logins.ts";
import { missingRightsSql } from "./missing-rights.ts";
import { readSite, type Site } from "./site.ts";

const quote = pg.escapeIdentifier;

/**
 * Leaves the session's login able to migrate, or throws a MigrationError that says what it lacks. A new schema
 * gets an owner of its own, so that Weave's functions never run with an administrator's powers.
 */
export async function prepareOwner(client: pg.Client): Promise<Site> {
  await checkServer(client);
  const site = await readSite(client);
  const { login, owner, roles } = site;
  const canJoinOwner = site.canCreateRoles && owner === roles.owner;
  if (owner !== null && !site.actsAsOwner && !canJoinOwner) {
    throw new MigrationError(
      `The weave schema belongs to ${owner}, and ${login} cannot act as that role. Give --database-url with a login that can.`,
    );
  }
  await requireRights(client, site);
  if (canJoinOwner) await grantRoles(client, [roles.owner], login);
  if (owner === null && site.canCreateRoles) await createOwnedSchema(client, site);
  return readSite(client);
}

async function requireRights(client: pg.Client, { login }: Site): Promise<void> {
  const { statements } = only(
    (await client.query<{ statements: string[] }>(`select ${missingRightsSql("session_user")} as statements`))
      .rows,
  );
  if (statements.length === 0) return;
  throw new MigrationError(
    [
      `The login ${login} lacks the rights to install Weave, so nothing was changed.`,
      "Either give --database-url with an administrator's login, or have an administrator run this first:",
      ...statements.map((statement) => `  ${statement}`),
    ].join("\n"),
  );
}

/** The migrator makes everything in the name of whoever owns its ledger. */
async function createOwnedSchema(client: pg.Client, { login, roles }: Site): Promise<void> {
  const { ledger } = await thisRelease();
  for (const role of await missingRoles(client, [roles.owner]))
    await client.query(`create role ${quote(role)}`);
  await grantRoles(client, [roles.owner], login);
  // One message is one transaction.
  await client.query(`
    create schema weave authorization ${quote(roles.owner)};
    set local role ${quote(roles.owner)};
    ${ledger.text}`);
}
