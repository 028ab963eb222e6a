import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

export interface SqlFile {
  name: string;
  text: string;
}

/** The SQL of one release, each list in the order in which it is applied. */
export interface Release {
  version: string;
  /** Processes older than this stop. Raise it when the schema drops or changes something that they use. */
  oldestServed: string;
  ledger: SqlFile;
  /** The functions that tables use in their defaults and indexes. */
  foundations: SqlFile[];
  migrations: SqlFile[];
  /** The other functions with their triggers, then the views. */
  definitions: SqlFile[];
  definitionsSha256: string;
  privileges: SqlFile[];
  steps: SqlFile[];
}

const oldestServed = "0.2.0";
// The build copies migrations/ and sql/ here.
const root = fileURLToPath(new URL("../sql-files/", import.meta.url));
let loading: Promise<Release> | undefined;

export function thisRelease(): Promise<Release> {
  loading ??= load();
  return loading;
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** The ledger's name for this version of the definitions. */
export function definitionsEntry({ definitionsSha256 }: Release): string {
  return `definitions ${definitionsSha256}`;
}

async function load(): Promise<Release> {
  const manifest = await readFile(new URL("../../package.json", import.meta.url), "utf8");
  const subjects = (await readdir(join(root, "sql"))).filter((name) => !["ids", "privileges"].includes(name));
  const files = (await Promise.all(subjects.sort().map((name) => readFolder(`sql/${name}`)))).flat();
  const foundations = await readFolder("sql/ids");
  const definitions = [
    ...files.filter(({ name }) => !["views.sql", "ledger.sql"].includes(name)),
    ...files.filter(({ name }) => name === "views.sql"),
  ];
  return {
    version: JSON.parse(manifest).version,
    oldestServed,
    ledger: await read("sql/releases/ledger.sql"),
    foundations,
    migrations: await readFolder("migrations"),
    definitions,
    definitionsSha256: sha256([...foundations, ...definitions].map(({ text }) => text).join("")),
    privileges: await Promise.all(
      ["roles", "policies", "grants"].map((name) => read(`sql/privileges/${name}.sql`)),
    ),
    steps: await readFolder("migrations/steps"),
  };
}

async function readFolder(folder: string): Promise<SqlFile[]> {
  const names = (await readdir(join(root, folder))).filter((name) => name.endsWith(".sql"));
  return Promise.all(names.sort().map((name) => read(`${folder}/${name}`)));
}

async function read(path: string): Promise<SqlFile> {
  // A checkout on Windows must give the same digests.
  return { name: basename(path), text: (await readFile(join(root, path), "utf8")).replaceAll("\r\n", "\n") };
}
