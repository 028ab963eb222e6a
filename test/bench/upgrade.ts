// Upgrades a large database of release 0.1.0 under an application's emits, and kills `weave migrate` at each
// step. BENCH_DELIVERIES sets the size.
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { thisRelease } from "@weave-outbox/store";
import { connect, runOnce, spawnWeave } from "../harness/index.ts";
import { startPrivateServer } from "../harness/server.ts";
import { createReleasedDatabase } from "../upgrade/released-database.ts";
import { now, percentile, whole } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";

const size = Number(process.env.BENCH_DELIVERIES ?? 1_000_000);
const writers = 4;
const restMs = 10;

const count = async (db, rows) => Number((await db.sql(`select count(*) from ${rows}`))[0].count);

/** Each writer commits an order with its event. One emit in twenty is to a new customer. */
async function startApplication(db, customers) {
  await db.sql("create table public.orders (event_id uuid primary key)");
  const application = { phase: "before", emits: [], failures: [], running: true };
  async function write(_, writer) {
    const client = await connect(db.url);
    for (let n = writer; application.running; n += writers) {
      const customer = n % 80 < writers ? `new-${n}` : `customer-${1 + (n % customers)}`;
      const [startedAt, { phase }] = [now(), application];
      await client
        .query(
          "insert into public.orders values (weave.emit($1, 'order.placed', '{}', create_scope => true))",
          [`acme/${customer}/live`],
        )
        .catch((error) => application.failures.push(`${phase}: ${error.message}`));
      application.emits.push({ ms: now() - startedAt, phase });
      await sleep(restMs);
    }
    await client.end();
  }
  const writing = Promise.all(Array.from({ length: writers }, write));
  return Object.assign(application, {
    stop: () => Object.assign(application, { running: false }) && writing,
  });
}

/** Runs `weave migrate` until `shouldKill` says so. Returns whether it finished. */
async function migrateUntil(db, application, shouldKill) {
  const { child, printed, exited } = spawnWeave(["migrate"], { WEAVE_DATABASE_URL: db.url });
  while (child.exitCode === null) {
    application.phase =
      [...printed.stdout.matchAll(/^Running (\S+)/gm)].at(-1)?.[1] ?? "starting, or the switch";
    const where = await shouldKill(printed.stdout);
    if (where) {
      child.kill("SIGKILL");
      await exited;
      console.log(`  at ${process.uptime().toFixed(1)} s, killed ${where}`);
      return false;
    }
    await sleep(2);
  }
  if ((await exited) !== 0) throw new Error(`weave migrate failed: ${printed.stderr}`);
  return true;
}

/** Kills once with the tables locked, once as each step starts, and once more inside each long step. */
async function upgradeWithKills(db, application) {
  const locked = `pg_locks where relation = 'weave.queue'::regclass and mode = 'AccessExclusiveLock' and granted`;
  const killed = new Set();
  async function shouldKill(output) {
    const moments = [
      killed.size === 0 && (await count(db, locked)) > 0 && "with the tables locked",
      ...[...output.matchAll(/^Running (\S+)/gm)].map(([, step]) => `at the start of ${step}`),
      ...[...output.matchAll(/^(\S+\.sql): \d/gm)].map(([, step]) => `inside ${step}`),
    ];
    const moment = moments.findLast(Boolean);
    return moment && !killed.has(moment) && killed.add(moment) && moment;
  }
  while (!(await migrateUntil(db, application, shouldKill)));
  return killed.size;
}

export default async function () {
  const server = await startPrivateServer({ durable: true });
  try {
    const db = await createReleasedDatabase({ serverUrl: server.url });
    const seed = await readFile(new URL("./upgrade-seed.sql", import.meta.url), "utf8");
    await runOnce(
      db.url,
      `set bench.deliveries = ${size}; set work_mem = '256MB'; set temp_buffers = '256MB'`,
      seed,
    );
    await runOnce(db.adminUrl, "vacuum analyze", "checkpoint");
    const [deliveries, subscriptions, queued, incidents, customers] = await Promise.all(
      ["deliveries", "destinations", "queue", "incidents", "projects"].map((table) =>
        count(db, `weave.${table}`),
      ),
    );
    console.log(
      `  ${whole(deliveries)} deliveries (${whole(queued)} queued, ${whole(incidents)} incidents) of ${whole(subscriptions)} subscriptions`,
    );

    const application = await startApplication(db, customers);
    await sleep(1_000);
    const startedAt = now();
    const kills = await upgradeWithKills(db, application).finally(async () => {
      console.log(`  the upgrade took ${((now() - startedAt) / 1000).toFixed(1)} s`);
      application.phase = "after";
      await sleep(1_000);
      await application.stop();
    });

    const { emits, failures } = application;
    const longest = emits.reduce((one, other) => (other.ms > one.ms ? other : one));
    const p99 = percentile(
      emits.map(({ ms }) => ms),
      0.99,
    );
    console.log(
      `  ${kills} kills; ${whole(emits.length)} emits, p99 ${p99.toFixed(1)} ms, the longest during: ${longest.phase}`,
    );
    for (const failure of new Set(failures)) console.log(`  failed ${failure}`);
    const applied = (await db.sql("select name from weave.migrations")).map(({ name }) => name);
    const unfinished = (await thisRelease()).steps.filter(({ name }) => !applied.includes(name));
    const faults = {
      "orders without their event":
        "public.orders o where not exists (select from weave.events where id = o.event_id)",
      "events queued twice for one subscription":
        "(select from weave.queue group by event_id, subscription_id having count(*) > 1) twice",
      "deliveries that are neither queued, parked nor acknowledged": `(
        select id from weave.deliveries except select delivery_id from weave.queue
        except select delivery_id from weave.incidents except select delivery_id from weave.attempts where outcome = 'ACK'
      ) lost`,
    };
    judge("the longest emit, in ms", longest.ms, "<=", 1000);
    judge("failed emits", failures.length, "<=", 0);
    judge("unfinished steps", unfinished.length, "<=", 0);
    judge(
      "old deliveries that are gone",
      deliveries - (await count(db, "weave.deliveries where event_type = 'order.paid'")),
      "<=",
      0,
    );
    for (const [what, rows] of Object.entries(faults)) judge(what, await count(db, rows), "<=", 0);
    await db.drop();
  } finally {
    await server.stop();
  }
}
