// The one short transaction of a migration: tables, functions, views and privileges change together, so an
// emit sees all of the old schema or all of the new. The migrator runs this plan, and print-sql.ts prints it.
import pg from "pg";
import { definitionsEntry, type Release, type SqlFile, sha256 } from "./files.ts";
import { lockWaitMs, MigrationError } from "./session.ts";
import { stepWithinTransaction } from "./steps.ts";

/** What a database has had applied. */
export interface Ledger {
  /** The checksum of each migration and step, by name. */
  digests: Map<string, string>;
  definitionsSha256?: string;
}

export interface Plan {
  /** The names of what it applies. */
  applied: string[];
  /** Each list is sent in one round trip, since tables may be locked meanwhile. */
  rounds: SqlFile[][];
}

const baseline = "0016_baseline.sql";
/** The last migration of release 0.1.0, whose sixteen together made what the baseline makes. */
const baselineAsReleased = "0016_deletion.sql";

/** What matters in the ledger of each earlier release. */
export const releasedLedgers = new Map<string, Ledger>([
  ["0.1.0", { digests: new Map([[baselineAsReleased, ""]]) }],
]);

// Every emit reads the scope tables first, so it waits there with nothing else begun.
const tablesInLockOrder = `
  select string_agg(oid::regclass::text, ', ' order by array_position('{tenants, projects, environments}', relname), oid)
  from pg_class
  where relnamespace = 'weave'::regnamespace and relkind = 'r'
    and relname not in ('migrations', 'migration_positions', 'schema_release')`;

const lockTables = (mode: string): string => `
  do $$
  begin
    execute format('lock table %s in ${mode} mode', (${tablesInLockOrder}));
  end $$;`;

// The first lock holds up no emit, so it can wait for as long as autovacuum takes to give way. The second
// has one time limit for all the tables together.
const locking: SqlFile[][] = [
  [
    {
      name: "Wait for autovacuum",
      text: `set local lock_timeout = '5s';${lockTables("share update exclusive")}`,
    },
    {
      name: "Limit the wait for locks",
      text: `set local statement_timeout = ${lockWaitMs}; set local lock_timeout = ${lockWaitMs};`,
    },
  ],
  [{ name: "Lock the tables", text: `${lockTables("access exclusive")} set local statement_timeout = 0;` }],
];

// They hold no data, and would stand in the way of a change to a table.
const dropViewsAndTriggers = `
  do $$
  declare
    v_statement text;
  begin
    for v_statement in
      select 'drop view ' || string_agg(oid::regclass::text, ', ')
      from pg_class
      where relnamespace = 'weave'::regnamespace and relkind = 'v'
      having count(*) > 0
      union all
      select format('drop trigger %I on %s', t.tgname, t.tgrelid::regclass)
      from pg_trigger t
      join pg_proc p on p.oid = t.tgfoid
      where p.pronamespace = 'weave'::regnamespace
    loop
      execute v_statement;
    end loop;
  end $$;`;

// Functions are replaced, not dropped and made again, so that calls under way can finish. Replacing one
// makes a new version of its row, so those whose rows stay as they were are no longer defined.
const rowVersion = "concat(oid, ' ', xmin, ' ', ctid)";

const noteFunctions = `
  select set_config('weave.functions', array(
    select ${rowVersion} from pg_proc where pronamespace = 'weave'::regnamespace
  )::text, true);`;

const dropUndefinedFunctions = `
  do $$
  begin
    execute coalesce((
      select 'drop routine ' || string_agg(oid::regprocedure::text, ', ')
      from pg_proc
      where pronamespace = 'weave'::regnamespace and ${rowVersion} = any (current_setting('weave.functions')::text[])
    ), '');
    perform set_config('weave.functions', '', true);
  end $$;`;

/** `withSteps` puts the steps in the transaction too. A new installation has no rows, so it always does. */
export function planSwitch(release: Release, ledger: Ledger, withSteps = false): Plan {
  const isNew = ledger.digests.size === 0;
  const pending = pendingMigrations(release, ledger.digests);
  const applied = pending.map(({ name }) => name);
  const rounds: SqlFile[][] = [];
  if (pending.length > 0 || ledger.definitionsSha256 !== release.definitionsSha256) {
    if (!isNew) rounds.push(...locking);
    rounds.push([
      { name: "Let functions come in any order", text: "set local check_function_bodies = off;" },
      { name: "Drop views and triggers", text: dropViewsAndTriggers },
      { name: "Note the present functions", text: noteFunctions },
      ...release.foundations,
      ...pending,
      ...release.definitions,
      { name: "Drop functions that are no longer defined", text: dropUndefinedFunctions },
    ]);
    applied.push("functions and views");
  }
  const steps = isNew || withSteps ? pendingSteps(release, ledger) : [];
  rounds.push([record(release), ...steps.map(stepWithinTransaction)]);
  applied.push(...steps.map(({ name }) => name));

  // Always, because a dump carries no roles, and a restored copy may have another name or owner.
  rounds.push([
    { name: "Make roles as the login itself", text: "set local role none;" },
    ...release.privileges,
  ]);
  return { applied, rounds };
}

export function pendingSteps({ steps }: Release, { digests }: Ledger): SqlFile[] {
  return steps.filter(({ name }) => !digests.has(name));
}

function pendingMigrations({ migrations }: Release, digests: Map<string, string>): SqlFile[] {
  return migrations.filter(({ name, text }) => {
    const recorded = digests.get(name);
    if (recorded === undefined) return !(name === baseline && digests.has(baselineAsReleased));
    if (recorded === sha256(text)) return false;
    throw new MigrationError(
      `Migration ${name} differs from the one applied to this database. Use the release that made the database, or start from an empty one.`,
    );
  });
}

function record(release: Release): SqlFile {
  const row = (values: string[]): string => `(${values.map(pg.escapeLiteral).join(", ")})`;
  const entries = [
    ...release.migrations.map(({ name, text }) => row([name, sha256(text)])),
    row([definitionsEntry(release), release.definitionsSha256]),
  ];
  const stamp = row([release.version, release.oldestServed, release.definitionsSha256]);
  return {
    name: "Record the release",
    text: `
      insert into weave.migrations (name, sha256) values
        ${entries.join(",\n        ")}
      on conflict do nothing;
      insert into weave.schema_release (release, oldest_release_served, definitions_sha256)
      values ${stamp}
      on conflict (singleton) do update
      set (release, oldest_release_served, definitions_sha256) = ${stamp};`,
  };
}
