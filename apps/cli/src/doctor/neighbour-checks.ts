import { type Database, readNeighbours } from "@weave-outbox/store";
import { type Finding, ok, warn } from "./finding.ts";

/** What the database's backups, replication and other logins need, now that Weave's schema is in it. */
export async function checkNeighbours(db: Database): Promise<Finding[]> {
  const { blindReaders, publications, emitterRole, sharedEmitters } = await readNeighbours(db);
  return [
    ok(
      "backups",
      "Unless a superuser runs it, a pg_dump of this database needs --enable-row-security, and a login that has pg_read_all_data. To leave Weave out, give it --exclude-schema=weave instead",
    ),
    blindReaders.length > 0 &&
      warn(
        "backups",
        `Row-level security hides every row of Weave's from ${blindReaders.join(", ")}, whose dump would be empty`,
        "Grant pg_read_all_data to a login that makes dumps. Otherwise revoke its privileges in schema weave.",
      ),
    ...publications.map((name) =>
      ok(
        "replication",
        `Publication ${name} includes Weave's tables. Changes to their columns and names are not replicated, so each subscriber needs them after an upgrade: see "Logical replication" in docs/operations.md`,
      ),
    ),
    sharedEmitters.length > 0 &&
      warn(
        "roles",
        `Through weave_emitter, ${sharedEmitters.join(", ")} may emit into every installation in this cluster`,
        `Grant "${emitterRole}" to those that should emit here, and the other installations' roles likewise. Then revoke weave_emitter.`,
      ),
  ].filter((finding) => finding !== false);
}
