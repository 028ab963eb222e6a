// Work that is too long for the schema's transaction. It runs afterwards, while emits go on, and a later run
// takes it up where a killed one stopped. CONTRIBUTING.md says how to write a step.
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { isLockFailure } from "../failures.ts";
import { type SqlFile, sha256 } from "./files.ts";
import { becomeOwner, dollarQuote, inTransaction, type Session } from "./session.ts";

const concurrentIndex = /^create (?:unique )?index concurrently (\w+)/m;
const reportEveryMs = 2_000;
const pollMs = 250;

/** Returns whether it was this run that finished the step. */
export async function runStep(session: Session, step: SqlFile): Promise<boolean> {
  const { client, report } = session;
  if (await isDone(client, step)) return false;
  report(`Running ${step.name}`);
  const index = concurrentIndex.exec(step.text)?.[1];
  if (index) {
    await buildIndex(session, step, index);
    return markDone(client, step);
  }
  const progress = throttled(report);
  for (;;) {
    const batch = await inTransaction(session, () => runBatch(client, step));
    if (batch?.position) progress(`${step.name}: ${batch.rows} rows`);
    else return batch !== null;
  }
}

/** The whole of a step as part of a larger transaction, for tables that are empty or that nobody waits for. */
export function stepWithinTransaction(step: SqlFile): SqlFile {
  const once = step.text.replace(concurrentIndex, (start) => start.replace(" concurrently", ""));
  const everyBatch = `do ${dollarQuote(`
    begin
      loop
        execute ${dollarQuote(`\n${once}`)};
        exit when current_setting('weave.position') = '';
      end loop;
    end `)};`;
  const work = once.includes("weave.position") ? `${resumeSql(step)}\n${everyBatch}` : once;
  return { name: step.name, text: `${work}\n${markDoneSql(step)}` };
}

/** A batch commits together with its position. Returns null if another migrator has finished the step. */
async function runBatch(
  client: pg.Client,
  step: SqlFile,
): Promise<{ position: string; rows: string } | null> {
  if (await isDone(client, step)) return null;
  await becomeOwner(client);
  await client.query(resumeSql(step));
  await client.query(step.text);
  const { rows } = await client.query(
    `insert into weave.migration_positions as p (name, position, rows)
     values ($1, current_setting('weave.position'), coalesce(nullif(current_setting('weave.rows'), '')::bigint, 0))
     on conflict (name) do update set position = excluded.position, rows = p.rows + excluded.rows
     returning position, rows`,
    [step.name],
  );
  if (rows[0].position === "") await markDone(client, step);
  return rows[0];
}

/** A build outlives a killed migrator, and one that failed leaves an index that is not valid. */
async function buildIndex({ client, report }: Session, step: SqlFile, index: string): Promise<void> {
  const progress = throttled(report);
  for (;;) {
    const { rows } = await client.query<{ valid: boolean; building: boolean }>(
      `select indisvalid as valid, exists (
         select from pg_locks
         where relation = indrelid and mode = 'ShareUpdateExclusiveLock' and granted
           and pid in (select pid from pg_stat_progress_create_index where datname = current_database())
       ) as building
       from pg_index
       where indexrelid = to_regclass($1)`,
      [`weave.${index}`],
    );
    const [found] = rows;
    if (found?.valid) return;
    const startedAt = performance.now();
    const ticker = setInterval(() => {
      const seconds = Math.round((performance.now() - startedAt) / 1000);
      report(`${step.name}: ${seconds} s. An index waits for every transaction that was open when it began`);
    }, reportEveryMs);
    try {
      if (found?.building) progress(`${step.name}: waiting for an earlier run's build`);
      else await client.query(found ? `drop index concurrently if exists weave.${index}` : step.text);
    } catch (error) {
      const lostRace = error instanceof pg.DatabaseError && error.code === "42P07";
      if (!lostRace && !isLockFailure(error)) throw error;
    } finally {
      clearInterval(ticker);
    }
    if (found) await sleep(pollMs);
  }
}

async function isDone(client: pg.Client, { name }: SqlFile): Promise<boolean> {
  return (await client.query("select from weave.migrations where name = $1", [name])).rowCount === 1;
}

async function markDone(client: pg.Client, step: SqlFile): Promise<boolean> {
  return (await client.query(markDoneSql(step))).rowCount === 1;
}

function markDoneSql({ name, text }: SqlFile): string {
  const quoted = pg.escapeLiteral(name);
  return `
    with finished as (delete from weave.migration_positions where name = ${quoted})
    insert into weave.migrations (name, sha256) values (${quoted}, '${sha256(text)}') on conflict do nothing;`;
}

function resumeSql({ name }: SqlFile): string {
  const position = `select position from weave.migration_positions where name = ${pg.escapeLiteral(name)}`;
  return `select set_config('weave.position', coalesce((${position}), ''), true), set_config('weave.rows', '0', true);`;
}

function throttled(report: Session["report"]): Session["report"] {
  let lastAt = performance.now();
  return (line) => {
    if (performance.now() - lastAt < reportEveryMs) return;
    lastAt = performance.now();
    report(line);
  };
}
