import pg from "pg";
import { dollarQuote } from "../migrations/session.ts";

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
