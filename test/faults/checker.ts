import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { connect } from "../harness/index.ts";
import { figures, incidents, invariants, preparation } from "./invariants.ts";
import { findLeaks } from "./leaks.ts";

async function findAllLeaks({ cluster, adminUrl, secrets: own, credentials, evidence, receivers }) {
  const secrets = { ...own, ...credentials.secrets() };
  const direct = Object.assign(new URL(adminUrl), { port: cluster.address().port }).href;
  const dump = spawn(path.join(cluster.binaries, "pg_dump"), ["--schema=weave", direct], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  // The receivers' address is no secret and is in the dump, so finding it shows that the scan can see.
  const [inDump, [status]] = await Promise.all([
    findLeaks({ ...secrets, control: receivers.url }, dump.stdout),
    once(dump, "close"),
  ]);
  if (status !== 0 || !inDump.includes("control")) throw new Error("The dump could not be scanned.");

  const leaks = inDump.filter((name) => name !== "control").map((name) => `${name} in the dump`);
  const { logs, metrics, errorBodies } = evidence;
  for (const [place, texts] of Object.entries({
    logs,
    metrics,
    errorBodies,
    "the server log": cluster.log,
  })) {
    leaks.push(...(await findLeaks(secrets, texts)).map((name) => `${name} in ${place}`));
  }
  return leaks;
}

async function queryLedgers({ adminUrl, ledger }) {
  const client = await connect(adminUrl);
  try {
    await client.query("set work_mem = '256MB'; set jit = off");
    await ledger.load(client);
    await client.query(preparation);
    const breaches = {};
    for (const [name, query] of Object.entries(invariants)) breaches[name] = (await client.query(query)).rows;
    const [counts] = (await client.query(figures)).rows;
    return {
      breaches,
      figures: Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, Number(count)])),
      incidents: Object.fromEntries(
        (await client.query(incidents)).rows.map(({ kind, count }) => [kind, count]),
      ),
    };
  } finally {
    await client.end();
  }
}

/** Compares the database with the ledgers. `breaches` has every invariant, with whatever broke it. */
export async function check(system) {
  const [{ breaches, ...counts }, leaks] = await Promise.all([queryLedgers(system), findAllLeaks(system)]);
  const { cluster, evidence } = system;
  return {
    ...counts,
    breaches: {
      ...breaches,
      "no deadlock": cluster.log.join("").match(/deadlock detected.{0,1500}/gs) ?? [],
      "no process ended by itself": evidence.crashes,
      "every process became ready again": evidence.unready,
      "every refusal was 409, 429 or 503": evidence.errorBodies.filter(
        (body) => ![409, 429, 503].includes(JSON.parse(body).status),
      ),
      "no secret, token or receiver response leaked": leaks,
    },
  };
}
