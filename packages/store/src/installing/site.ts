import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { openSession } from "../connecting/pool.ts";
import { only } from "../statements.ts";

/** A database as one login finds it, before anything is installed. */
export interface Site {
  login: string;
  database: string;
  /** The same for two URLs that lead to one database, however each spells the server. */
  identity: string;
  canCreateRoles: boolean;
  canCreateSchemas: boolean;
  /** Null until there is a schema `weave`. */
  owner: string | null;
  actsAsOwner: boolean;
  isInstalled: boolean;
  /** The names of this database's roles, whether they exist or not. */
  roles: Record<"api" | "dispatcher" | "emitter" | "owner", string>;
}

const pollMs = 200;

/** Needs no privilege and no schema. */
export async function readSite(client: pg.Client): Promise<Site> {
  const { rows } = await client.query<Site>(`
    select
      session_user as login,
      current_database() as database,
      concat(extract(epoch from pg_postmaster_start_time()), '/', current_database()) as identity,
      r.rolsuper or r.rolcreaterole as "canCreateRoles",
      has_database_privilege(current_database(), 'create') as "canCreateSchemas",
      pg_get_userbyid(coalesce(ledger.relowner, n.nspowner)) as owner,
      coalesce(pg_has_role(coalesce(ledger.relowner, n.nspowner), 'usage'), false) as "actsAsOwner",
      exists (select from pg_class where relnamespace = n.oid and relname = 'events') as "isInstalled",
      (
        select json_object_agg(kind, ('weave_' || kind || '_' || current_database())::name)
        from unnest(array['api', 'dispatcher', 'emitter', 'owner']) as kind
      ) as roles
    from pg_roles r
    left join pg_namespace n on n.nspname = 'weave'
    left join pg_class ledger on ledger.relnamespace = n.oid and ledger.relname = 'migrations'
    where r.rolname = session_user`);
  return only(rows);
}

export async function siteAt(url: string): Promise<Site> {
  const client = await openSession(url);
  return readSite(client).finally(() => client.end());
}

/** Runs `work` while no other caller does in this database. `onWait` is called once if one is ahead. */
export async function aloneInDatabase<Result>(
  url: string,
  onWait: () => void,
  work: () => Promise<Result>,
): Promise<Result> {
  const client = await openSession(url);
  try {
    // A transaction's lock also holds through a pooler. It is polled for, since an index that is being built
    // would wait for a statement that waited here.
    await client.query(
      "begin isolation level read committed; set local idle_in_transaction_session_timeout = 0",
    );
    for (let tries = 0; ; tries++) {
      const { rows } = await client.query(
        "select pg_try_advisory_xact_lock(x'77656176'::integer, 2) as locked",
      );
      if (rows[0].locked) return await work();
      if (tries === 0) onWait();
      await sleep(pollMs);
    }
  } finally {
    await client.end();
  }
}
