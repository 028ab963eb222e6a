import {
  type Database,
  databaseError,
  readServerFacts,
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

const remedies: Record<string, string> = {
  "28P01": "Correct the user and password in",
  "28000": "Allow this user and host in pg_hba.conf, or correct",
  "3D000": "Create the database, or correct its name in",
};

/** Checks the server behind one URL, and answers which of the wanted roles its login can take. */
export async function checkLogin(
  db: Database,
  variable: string,
  wanted: DaemonRole[],
): Promise<{ findings: Finding[]; held: DaemonRole[] }> {
  let facts: ServerFacts;
  try {
    facts = await readServerFacts(db);
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    const remedy =
      remedies[databaseError(error)?.code ?? ""] ??
      "Start PostgreSQL, or correct the host, port and sslmode in";
    return {
      findings: [fail("database", `Cannot connect: ${message || code}`, `${remedy} ${variable}.`)],
      held: [],
    };
  }
  const held = wanted.filter((role) => facts.roles[role].held);
  return { findings: [...checkServer(facts, variable), ...checkRoles(facts, wanted, held)], held };
}

function checkServer({ version, readOnly, switchedOff }: ServerFacts, variable: string): Finding[] {
  return orOk(
    [
      Number.parseInt(version, 10) < 15 &&
        fail("database", `PostgreSQL ${version} is too old`, "Upgrade to 15 or later."),
      readOnly && fail("database", "It is read-only", `Point ${variable} at the primary.`),
      ...switchedOff.map((name) =>
        warn("database", `${name} is off, so ${riskWhenOff[name]}`, `Turn ${name} on in production.`),
      ),
    ],
    "database",
    `PostgreSQL ${version} answers at ${variable}`,
  );
}

function checkRoles({ login, roles }: ServerFacts, wanted: DaemonRole[], held: DaemonRole[]): Finding[] {
  const absent = wanted.map((role) => roles[role]).find(({ exists }) => !exists);
  if (absent) {
    const remedy =
      "Run `weave migrate` as the schema's owner. It makes the roles, also after a restore or a rename.";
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
