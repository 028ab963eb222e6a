import type { Database } from "../database.ts";
import { only } from "../statements.ts";

/** Who else uses this database and its cluster, as far as Weave's schema concerns them. */
export interface Neighbours {
  /** Logins that may select from Weave's tables, but to whom row-level security shows no row. */
  blindReaders: string[];
  /** Publications that include Weave's tables. */
  publications: string[];
  /** The role that may emit into this installation alone. */
  emitterRole: string;
  /** Logins that may connect here and emit into every installation. Empty if the cluster has only this one. */
  sharedEmitters: string[];
}

/** Reads only the catalogue, so any login can ask. */
export async function readNeighbours(db: Database): Promise<Neighbours> {
  return only(
    await db.query<Neighbours>(
      `with logins as (
         select oid, rolname::text as name, rolbypassrls from pg_roles
         where rolcanlogin and not rolsuper and has_database_privilege(oid, current_database(), 'connect')
       )
       select
         array(
           select name from logins l
           where has_table_privilege(l.oid, events.oid, 'select') and not rolbypassrls and not exists (
             select from pg_policy, unnest(polroles) as role
             where polrelid = events.oid and case role when 0 then true else pg_has_role(l.oid, role, 'usage') end
           )
           order by name
         ) as "blindReaders",
         array(
           select distinct pubname::text from pg_publication_tables where schemaname = 'weave' order by 1
         ) as publications,
         ('weave_emitter_' || current_database())::name as "emitterRole",
         array(
           select name from logins l
           where pg_has_role(l.oid, 'weave_emitter', 'usage') and exists (
             select from pg_database join pg_roles on rolname = ('weave_api_' || datname)::name
             where datname <> current_database()
           )
           order by name
         ) as "sharedEmitters"
       from pg_class events
       join pg_namespace n on n.oid = events.relnamespace
       where (n.nspname, events.relname) = ('weave', 'events')`,
    ),
  );
}
