// Times by the database's clock.
import { type Column, type SQL, sql } from "drizzle-orm";

/** For a time that is set once, so that revoking again keeps the first. */
export function nowUnlessSet(column: Column): SQL {
  return sql`coalesce(${column}, now())`;
}

export function secondsFromNow(seconds: number): SQL {
  return sql`now() + make_interval(secs => ${seconds})`;
}
