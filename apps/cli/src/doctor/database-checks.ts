import {
  ConnectionError,
  type Database,
  databaseError,
  type Encryption,
  readEncryption,
  readServerFacts,
  readSslSettings,
  type ServerFacts,
  schemaState,
} from "@weave-outbox/store";
import { type Finding, fail, ok, orOk, warn } from "./finding.ts";

export type DaemonRole = keyof ServerFacts["roles"];

const riskWhenOff: Record<string, string> = {
  fsync: "a crash can lose accepted events",
  synchronous_commit: "a crash can lose the last events accepted",
  autovacuum: "the queue will slow down",
};

/** Checks the server behind one URL, and answers which of the wanted roles its login can take. */
export async function checkLogin(
  db: Database,
  { variable, url }: { variable: string; url: string },
  wanted: DaemonRole[],
): Promise<{ findings: Finding[]; held: DaemonRole[] }> {
  let facts: ServerFacts;
  try {
    facts = await readServerFacts(db);
  } catch (error) {
    const { reason, remedy } = error instanceof ConnectionError ? error : new ConnectionError(error as Error);
    return { findings: [fail("database", `Cannot connect with ${variable}: ${reason}`, remedy)], held: [] };
  }
  const held = wanted.filter((role) => facts.roles[role].held);
  const encryption = checkEncryption(await readEncryption(db.pool), readSslSettings(url).local, variable);
  return {
    findings: [...checkServer(facts, variable), encryption, ...checkRoles(facts, wanted, held)],
    held,
  };
}

export function checkEncryption(encryption: Encryption, local: boolean, variable: string): Finding {
  const state = {
    none: "is not encrypted",
    unverified: "is encrypted, but the server's certificate is not verified",
    authority: "is encrypted, and the server's certificate is verified, though not its host name",
    verified: "is encrypted, and the server's certificate and host name are verified",
  }[encryption];
  const detail = `The connection of ${variable} ${state}`;
  if (encryption === "authority" || encryption === "verified") return ok("encryption", detail);
  if (local) return ok("encryption", `${detail}. It stays on this machine`);
  const remedy = "Set sslmode=verify-full, with a private authority's file in sslrootcert.";
  return warn("encryption", detail, remedy);
}

function checkServer({ version, readOnly, switchedOff }: ServerFacts, variable: string): Finding[] {
  return orOk(
    [
      Number.parseInt(version, 10) < 15 &&
        fail("database", `PostgreSQL ${version} is too old`, "Upgrade to 15 or later."),
      readOnly && fail("database", "The database is read-only", `Point ${variable} at the primary.`),
      ...switchedOff.map((name) =>
        warn("database", `${name} is off, so ${riskWhenOff[name]}`, `Turn ${name} on in production.`),
      ),
    ],
    "database",
    `Connected to PostgreSQL ${version} with ${variable}`,
  );
}

function checkRoles({ login, roles }: ServerFacts, wanted: DaemonRole[], held: DaemonRole[]): Finding[] {
  const absent = wanted.map((role) => roles[role]).find(({ exists }) => !exists);
  if (absent) {
    const remedy =
      "Run `weave migrate` as the schema's owner. It creates the roles, including after a restore or a rename.";
    return [fail("roles", `There is no role ${absent.name}`, remedy)];
  }
  // A login made for one kind of process rightly lacks the other's role.
  const report = held.length > 0 ? warn : fail;
  return orOk(
    wanted.map(
      (role) =>
        !held.includes(role) &&
        report(
          "roles",
          `${login} cannot run \`weave ${role}\``,
          `If it should: grant "${roles[role].name}" to "${login}";`,
        ),
    ),
    "roles",
    `${login} can run the ${held.join(" and the ")}`,
  );
}

export async function checkMigrations(db: Database): Promise<Finding> {
  const remedy = "Run `weave migrate` as the schema's owner.";
  try {
    const state = await schemaState(db);
    return state === "current"
      ? ok("migrations", "Every migration of this release is applied")
      : fail("migrations", `The weave schema is ${state}`, remedy);
  } catch (error) {
    if (databaseError(error)?.code !== "42501") throw error;
    return fail("migrations", "The roles lack their privileges, as after a restore", remedy);
  }
}
