// The migrator's plan as text, for another migration tool to run. It is one `do` statement, so that it is
// atomic however it is sent, and no tool has to split it.
import pg from "pg";
import type { ScopeNames } from "../access/named-scope.ts";
import { openSession } from "../connecting/pool.ts";
import { grantEmitSql } from "../installing/logins.ts";
import { missingRightsSql } from "../installing/missing-rights.ts";
import { definitionsEntry, type Release, type SqlFile, thisRelease } from "./files.ts";
import { explain, serverRequirement } from "./migrate.ts";
import { type Ledger, pendingSteps, planSwitch, releasedLedgers } from "./plan.ts";
import { becomeOwnerSql, dollarQuote, MigrationError, migratorLock, transactionSetup } from "./session.ts";
import { isLaterRelease, readLedger } from "./switch-schema.ts";

export interface PrintOptions {
  /** What to upgrade. Without it, the SQL is a new installation. */
  from?: { release: string } | { databaseUrl: string };
  /** Puts an upgrade's steps in its transaction, where they keep the tables locked until they end. */
  withSteps?: boolean;
  scope?: ScopeNames;
  /** A login that may then emit. The one that runs the SQL can already. */
  emitter?: string;
}

export interface PrintedSql {
  sql: string;
  /** The steps that `weave migrate` must run afterwards. */
  stepsLeft: string[];
}

export async function printMigration({
  from,
  withSteps,
  scope,
  emitter,
}: PrintOptions = {}): Promise<PrintedSql> {
  const release = await thisRelease();
  const ledger = await ledgerOf(from, release);
  const isNew = ledger.digests.size === 0;
  const { applied, rounds } = planSwitch(release, ledger, withSteps);
  const stepsLeft = pendingSteps(release, ledger)
    .map(({ name }) => name)
    .filter((name) => !applied.includes(name));
  const parts = [
    { name: "Set up the transaction", text: `set local client_min_messages = warning;${transactionSetup}` },
    { name: "Act as the schema's owner", text: becomeOwnerSql },
    release.ledger,
    ...rounds.flat(),
    ...(scope ? [{ name: "Create the scope", text: createScopeSql(scope) }] : []),
    ...(emitter ? [{ name: "Let the application emit", text: grantEmitSql(emitter) }] : []),
  ];
  const guard = isNew ? skipIfInstalled + requireRights : requireLedger(release, ledger, applied);
  return { sql: `${heading(release, isNew, stepsLeft)}\n${asOneStatement(guard, parts)}`, stepsLeft };
}

async function ledgerOf(from: PrintOptions["from"], release: Release): Promise<Ledger> {
  if (!from) return { digests: new Map() };
  if ("release" in from) {
    const ledger = releasedLedgers.get(from.release);
    if (ledger) return ledger;
    throw new MigrationError(
      `There is no upgrade from "${from.release}". The releases before this one are: ${[...releasedLedgers.keys()].join(", ")}.`,
    );
  }
  const client = await openSession(from.databaseUrl);
  try {
    const ledger = await readLedger(client);
    if (!(await isLaterRelease(client, release, ledger))) return ledger;
    throw new MigrationError(
      "The database already has a later release's schema, so there is nothing to print.",
    );
  } catch (error) {
    throw explain(error);
  } finally {
    await client.end();
  }
}

function heading({ version }: Release, isNew: boolean, stepsLeft: string[]): string {
  const lines = [
    `${isNew ? "Installs" : "Upgrades the schema to"} Weave Outbox ${version}. Printed by \`weave migrate --print-sql\`; do not edit it.`,
    "It is one statement, which can run inside your own transaction or by itself.",
  ];
  if (stepsLeft.length > 0) {
    lines.push(
      "",
      "THIS IS NOT THE WHOLE UPGRADE. Once it has committed, run `weave migrate` for the steps below. They",
      "build indexes and rewrite rows in batches, outside any one transaction. Applications can emit meanwhile,",
      "but Weave's own processes start only when the steps have finished.",
      ...stepsLeft.map((name) => `  ${name}`),
    );
  }
  return lines.map((line) => `-- ${line}`.trimEnd()).join("\n");
}

// It reads only the catalogue, since the login may have no rights in a schema that someone else installed.
const skipIfInstalled = `
  if exists (select from pg_catalog.pg_tables where (schemaname, tablename) = ('weave', 'events')) then
    raise notice 'Weave is already installed in this database, so nothing was changed.';
    return;
  end if;`;

// A refusal further on would name no remedy, and PostgreSQL would quote the whole file that met it.
const requireRights = `
  declare
    v_statements constant text[] := ${missingRightsSql("current_user")};
  begin
    if cardinality(v_statements) > 0 then
      raise insufficient_privilege using message = format(
        E'The login %I lacks the rights to install Weave, so nothing was changed.\\n'
          'Have an administrator run this, and then try again:\\n  %s',
        current_user, array_to_string(v_statements, E'\\n  ')
      );
    end if;
  end;`;

/** The plan is right only for the ledger that it was made from. */
function requireLedger(release: Release, { digests }: Ledger, applied: string[]): string {
  const list = (names: string[]): string => `array[${names.map(pg.escapeLiteral).join(", ")}]::text[]`;
  const recorded = "array(select name from weave.migrations)";
  const added = applied.filter((name) => name.endsWith(".sql"));
  return `
  if ${recorded} @> ${list([...added, definitionsEntry(release)])} then
    raise notice 'This upgrade has already been applied, so nothing was changed.';
    return;
  elsif not ${recorded} @> ${list([...digests.keys()])}
    or ${recorded} && ${list(added)} then
    raise exception 'This SQL was printed for another state of the weave schema. Print it again with --from database, or run weave migrate.';
  end if;`;
}

function createScopeSql({ tenant, project, environment }: ScopeNames): string {
  return `
    insert into weave.tenants (name) values (${pg.escapeLiteral(tenant)}) on conflict do nothing;
    select weave.find_scope(${pg.escapeLiteral(`${tenant}/${project}/${environment}`)}, true);`;
}

/** `set local` would last until the tool's transaction ends, so the statement puts each setting back. */
function asOneStatement(guard: string, parts: SqlFile[]): string {
  const executed = parts.map(({ name, text }) => `-- ${name}\nexecute ${dollarQuote(`\n${text.trim()}\n`)};`);
  return `do ${dollarQuote(`
declare
  v_role constant text := current_setting('role');
  v_settings constant jsonb := (select jsonb_object_agg(name, setting) from pg_catalog.pg_settings);
begin
  if not (${serverRequirement.sql}) then
    raise exception '${serverRequirement.message}';
  end if;
  perform ${migratorLock};${guard}

${executed.join("\n\n")}

  perform set_config(name, v_settings ->> name, true)
  from pg_catalog.pg_settings
  where source = 'session' and setting <> v_settings ->> name;
  perform set_config('role', v_role, true);
end
`)};\n`;
}
