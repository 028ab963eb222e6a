import { randomBytes } from "node:crypto";
import { clientOf, connect, createDatabase, spawnWeave, startWeave } from "../../harness/index.ts";
import { settleDatabase } from "../rig/seeding.ts";
import { parentOf } from "../rig/usage.ts";

const savesAtOnce = 4;

/** Installs the build whose CLI is `bin`, using only what every release documents, and runs `use` with it. */
export async function withBuild(bin, serverUrl, env, use) {
  const launcher = [process.execPath, bin];
  const db = await createDatabase({ serverUrl, migrated: false });
  const settings = {
    WEAVE_DATABASE_URL: db.url,
    WEAVE_MASTER_KEY: randomBytes(32).toString("base64"),
    WEAVE_URL_PRIVATE_NETWORKS: '["127.0.0.0/8", "::1/128"]',
    ...env,
  };
  async function command(...args) {
    const { printed, exited } = spawnWeave(args, settings, undefined, launcher);
    if ((await exited) !== 0) throw new Error(`weave ${args[0]} failed:\n${printed.stderr}`);
    return printed.stdout;
  }
  const daemons = [];
  async function start(name) {
    daemons.push(await startWeave(name, settings, { launcher }));
    return daemons.at(-1);
  }

  /** Gives each endpoint a customer of its own, with a subscription on the default terms. */
  async function subscribe(endpoints, urlOf) {
    await command("migrate");
    const ids = JSON.parse(await command("bootstrap", "--output", "json"));
    const api = await start("api");
    const tenant = clientOf(api, db, ids);
    const customers = [];
    const remaining = endpoints.entries();
    async function saveSome() {
      for (const [n, endpoint] of remaining) {
        const { id: project_id } = await tenant.ok("POST", `${tenant.T}/projects`, { name: `customer-${n}` });
        const environments = `${tenant.T}/projects/${project_id}/environments`;
        const { id: environment_id } = await tenant.ok("POST", environments, { name: "live" });
        await tenant.at({ project_id, environment_id }).subscribeByUrl({}, { url: urlOf(endpoint, n) });
        customers[n] = { ...endpoint, environment_id };
      }
    }
    await Promise.all(Array.from({ length: savesAtOnce }, saveSome));
    await api.stop();
    await settleDatabase(db);
    return customers;
  }

  try {
    const session = await connect(db.url);
    const postmaster = parentOf(session.processID);
    await session.end();
    return await use({ db: { ...db, postmaster }, subscribe, startDispatcher: () => start("dispatcher") });
  } finally {
    await Promise.all(daemons.map((daemon) => daemon.kill()));
    await db.drop();
  }
}
