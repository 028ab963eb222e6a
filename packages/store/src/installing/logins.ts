import { createHash, createHmac, pbkdf2Sync, randomBytes } from "node:crypto";
import pg from "pg";
import { dollarQuote, MigrationError } from "../migrations/session.ts";
import { readSite } from "./site.ts";

const quote = pg.escapeIdentifier;
const scramIterations = 4096;

export async function missingRoles(client: pg.Client, names: string[]): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(
    "select name from unnest($1::text[]) as name where not exists (select from pg_roles where rolname = name)",
    [names],
  );
  return rows.map(({ name }) => name);
}

export async function rolesNotHeld(client: pg.Client, roles: string[], login: string): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(
    `select name from unnest($1::text[]) as name
     where not exists (select from pg_roles where rolname = name and pg_has_role($2, oid, 'usage'))`,
    [roles, login],
  );
  return rows.map(({ name }) => name);
}

/** Grants those that the login lacks. If it may not, the MigrationError has the statement for an administrator. */
export async function grantRoles(client: pg.Client, roles: string[], login: string): Promise<void> {
  const lacking = await rolesNotHeld(client, roles, login);
  if (lacking.length === 0) return;
  const statement = `grant ${lacking.map(quote).join(", ")} to ${quote(login)}`;
  await client.query(statement).catch(async (error: pg.DatabaseError) => {
    if (error.code !== "42501") throw error;
    const remedy = (await sharingStatement(client)) ?? statement;
    throw new MigrationError(
      `${error.message}. Give --database-url with the login that installed Weave, or have an administrator run this first:\n  ${remedy};`,
    );
  });
}

/** From PostgreSQL 16, CREATEROLE reaches only the roles that its holder made, so a second holder needs them all. */
async function sharingStatement(client: pg.Client): Promise<string | undefined> {
  const { login, roles, canCreateRoles } = await readSite(client);
  if (!canCreateRoles) return undefined;
  const missing = await missingRoles(client, Object.values(roles));
  const present = Object.values(roles).filter((role) => !missing.includes(role));
  return `grant ${present.map(quote).join(", ")} to ${quote(login)} with admin option`;
}

/** Creates the login if it is missing, and puts it in the roles. The password of one that exists is left alone. */
export async function ensureLogin(
  client: pg.Client,
  { name, password }: { name: string; password: string },
  roles: string[],
): Promise<void> {
  if ((await missingRoles(client, [name])).length > 0) {
    await client.query(`create role ${quote(name)} login password '${scramVerifier(password)}'`);
  }
  await grantRoles(client, roles, name);
  // Where PUBLIC may not connect. The right goes to a role, so that dropping the login stays one statement.
  const { rows } = await client.query<{ statement: string }>(
    `select format('grant connect on database %I to %I', current_database(), $2::text) as statement
     where not has_database_privilege($1, current_database(), 'connect')`,
    [name, roles[0]],
  );
  for (const { statement } of rows) await client.query(statement);
}

export async function dropLogin(client: pg.Client, name: string): Promise<void> {
  await client.query(`drop role if exists ${quote(name)}`);
}

/** The logins that were granted any of these roles themselves. */
export async function loginsIn(client: pg.Client, roles: string[]): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(
    `select distinct r.rolname as name
     from pg_auth_members m
     join pg_roles r on r.oid = m.member
     where r.rolcanlogin and pg_get_userbyid(m.roleid) = any ($1)
     order by name`,
    [roles],
  );
  return rows.map(({ name }) => name);
}

/** What PostgreSQL would store. Sent in the password's place, it keeps the password out of the server's log. */
function scramVerifier(password: string): string {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, scramIterations, 32, "sha256");
  const key = (name: string): Buffer => createHmac("sha256", salted).update(name).digest();
  const storedKey = createHash("sha256").update(key("Client Key")).digest("base64");
  return `SCRAM-SHA-256$${scramIterations}:${salt.toString("base64")}$${storedKey}:${key("Server Key").toString("base64")}`;
}

/** Lets a login emit, unless it can already. It names no database, so it can be printed for any. */
export function grantEmitSql(login: string): string {
  return `do ${dollarQuote(`
    declare
      v_login constant name := ${pg.escapeLiteral(login)};
      v_emitter constant name := 'weave_emitter_' || current_database();
    begin
      if not pg_has_role(v_login, v_emitter, 'member') then
        execute format('grant %I to %I', v_emitter, v_login);
      end if;
    end `)};`;
}
