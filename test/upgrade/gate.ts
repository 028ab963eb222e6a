import { eventually, spawnWeave } from "../harness/index.ts";

// A migration or step records itself last, so this holds it with its work done and nothing committed.
const gate = `
  create table public.gate (name text primary key);
  create function public.wait_at_gate() returns trigger language plpgsql as $$
  begin
    while exists (select from public.gate where name = new.name) loop
      perform pg_sleep(0.01);
    end loop;
    return new;
  end $$;
  create trigger gate before insert on weave.migrations for each row execute function public.wait_at_gate()`;

/** Returns a function that starts `weave migrate` and holds it at the end of the named migration or step. */
export async function installGate(db) {
  await db.sql(gate);
  const sleepers =
    "select from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
  return async (name) => {
    await db.sql("insert into public.gate values ($1)", [name]);
    const migrator = spawnWeave(["migrate"], { WEAVE_DATABASE_URL: db.url });
    await eventually(async () => migrator.child.exitCode !== null || (await db.sql(sleepers)).length > 0);
    if (migrator.child.exitCode !== null)
      throw new Error(`It never reached ${name}: ${migrator.printed.stderr}`);
    async function open() {
      await db.sql("delete from public.gate");
      await eventually(async () => (await db.sql(sleepers)).length === 0);
    }
    return { ...migrator, open };
  };
}
