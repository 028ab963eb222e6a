import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { isLockFailure } from "../failures.ts";
import type { SqlFile } from "./files.ts";

export class MigrationError extends Error {
  override readonly name = "MigrationError";
}

/** The migrator's connection, and where it reports what it is doing. */
export interface Session {
  client: pg.Client;
  report(line: string): void;
}

/** Emits queue behind a migration that waits for a lock, so it waits only this long before it steps back. */
export const lockWaitMs = 400;
const lockTries = 60;
const restMs = 1_000;

export const migratorLock = "pg_advisory_xact_lock(x'77656176'::integer, 1)";

/** Makes a transaction independent of its session's settings, and waits until no other migrator is at work. */
export const transactionSetup = `
  set local statement_timeout = 0;
  set local lock_timeout = 0;
  set local search_path = pg_catalog, pg_temp;
  set local standard_conforming_strings = on;
  set local jit = off;
  select ${migratorLock};
  set local lock_timeout = ${lockWaitMs};`;

/** What an administrator creates in the owner's place must belong to the owner. */
export const becomeOwnerSql = `
  select set_config('role', pg_get_userbyid(relowner), true)
  from pg_class
  where oid = to_regclass('weave.migrations') and pg_get_userbyid(relowner) <> current_user;`;

/** Runs `work` in a transaction that no other migrator shares, again and again until it gets its locks. */
export async function inTransaction<Result>(session: Session, work: () => Promise<Result>): Promise<Result> {
  const { client, report } = session;
  for (let tries = 1; ; tries++) {
    try {
      // A migrator that vanishes with the tables locked must not hold up the application.
      await client.query(`
        begin isolation level read committed;
        set local idle_in_transaction_session_timeout = '5s';
        ${transactionSetup}`);
      const result = await work();
      await client.query("commit");
      return result;
    } catch (error) {
      const timedOut = error instanceof pg.DatabaseError && error.code === "57014";
      if (!timedOut && !isLockFailure(error)) throw error;
      await client.query("rollback");
      const holders = await describeLockHolders(client);
      if (tries === lockTries) {
        throw new MigrationError(
          `A long transaction kept a lock that the migration needs${holders}. End it, then migrate again.`,
        );
      }
      if (tries % 10 === 1) report(`Waiting for open transactions to end${holders}`);
      await sleep(restMs);
    }
  }
}

/** Sends files in one round trip, since tables may be locked meanwhile. */
export async function runFiles(client: pg.Client, files: SqlFile[]): Promise<void> {
  await client.query(files.map(({ text }) => text).join("\n"));
}

export async function becomeOwner(client: pg.Client): Promise<void> {
  await client.query(becomeOwnerSql);
}

/** Quotes SQL as a string that stays readable, with a tag that it does not hold. */
export function dollarQuote(text: string): string {
  let depth = 1;
  while (text.includes(`$weave${depth}`)) depth++;
  return `$weave${depth}$${text}$weave${depth}$`;
}

async function describeLockHolders(client: pg.Client): Promise<string> {
  const { rows } = await client.query<{ holder: string }>(`
    select format('process %s of %s', pid, usename) as holder
    from pg_stat_activity a
    where datname = current_database() and pid <> pg_backend_pid() and exists (
      select from pg_locks l join pg_class c on c.oid = l.relation
      where l.pid = a.pid and c.relnamespace = to_regnamespace('weave')
    )
    order by xact_start
    limit 3`);
  return rows.length === 0 ? "" : ` (${rows.map(({ holder }) => holder).join(", ")})`;
}
