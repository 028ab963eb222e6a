import { writeFileSync } from "node:fs";
import path from "node:path";
import { freePort } from "@weave-outbox/local-postgres";
import { Database, isOutage } from "@weave-outbox/store";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  connect,
  createDatabase,
  eventually,
  runWeave,
  startInstallation,
  startReceiver,
} from "../harness/index.ts";
import { requireProgram, startServer, testFolder } from "./programs.ts";

vi.setConfig({ testTimeout: 120_000 });

// Far fewer than the clients, so that every server connection passes from one to another.
const serverConnections = 3;
const clean = { own_role: true, tenant: "", lock_timeout: "0", channels: [], prepared: 0 };

async function startPgBouncer(program, databaseUrl) {
  const folder = testFolder();
  const port = await freePort();
  const server = new URL(databaseUrl);
  writeFileSync(path.join(folder, "users.txt"), `"${server.username}" "${server.password}"\n`);
  writeFileSync(
    path.join(folder, "pgbouncer.ini"),
    `[databases]
    * = host=${server.hostname} port=${server.port || 5432}
    [pgbouncer]
    listen_addr = 127.0.0.1
    listen_port = ${port}
    unix_socket_dir =
    auth_type = scram-sha-256
    auth_file = users.txt
    pool_mode = transaction
    default_pool_size = ${serverConnections}`.replace(/^ +/gm, ""),
  );
  const user = process.getuid() === 0 ? ["--user=nobody"] : [];
  const { output } = await startServer(program, [...user, "pgbouncer.ini"], port, { cwd: folder });
  return { url: Object.assign(new URL(databaseUrl), { hostname: "127.0.0.1", port }).href, output };
}

/** What each of the pooler's server connections carries over to its next client. */
async function sessionStates(url) {
  const clients = await Promise.all(Array.from({ length: serverConnections }, () => connect(url)));
  // An open transaction keeps its server connection, so no two of these share one.
  await Promise.all(clients.map((client) => client.query("begin")));
  const states = [];
  for (const client of clients) {
    const { rows } = await client.query(`
      select current_user = session_user as own_role,
             coalesce(current_setting('weave.tenant_id', true), '') as tenant,
             current_setting('lock_timeout') as lock_timeout,
             array(select pg_listening_channels()) as channels,
             (select count(*)::integer from pg_prepared_statements) as prepared`);
    states.push(...rows);
    await client.query("rollback");
    await client.end();
  }
  return states;
}

test("the whole flow passes through PgBouncer in transaction mode", async (context) => {
  const program = requireProgram(context, "pgbouncer");
  const weave = await startInstallation({ dispatcher: false });
  onTestFinished(weave.stop);
  const pooler = await startPgBouncer(program, weave.db.url);
  const env = { WEAVE_DATABASE_URL: pooler.url };

  // The API moves behind the pooler, on the port that the installation's clients know.
  await weave.api.stop();
  await weave.db.sql("drop schema weave cascade");
  expect((await runWeave(["migrate"], { env })).stdout).toContain("Applied functions and views");
  expect(await runWeave(["bootstrap"], { env })).toMatchObject({ status: 0 });
  const [, ...dispatchers] = await Promise.all([
    weave.startApi({ ...env, WEAVE_PORT: new URL(weave.url).port }),
    weave.startDispatcher(env),
    weave.startDispatcher(env),
  ]);

  async function useAsTenant() {
    const tenant = await weave.newTenant();
    let broken = true;
    const receiver = await startReceiver(({ text }) => (broken && text.includes("fragile") ? 500 : 204));
    onTestFinished(receiver.stop);
    const subscription = await tenant.subscribeByUrl(receiver, { retry: { delays_seconds: [1] } });
    const application = await connect(pooler.url);
    const emitInTransaction = async (ending) => {
      await application.query("begin");
      const { rows } = await application.query("select weave.emit($1, 'by.sql', '{}') as id", [tenant.scope]);
      await application.query(ending);
      return rows[0].id;
    };

    const fragile = (await tenant.emit("fragile")).id;
    const committed = [];
    for (let round = 0; round < 20; round++) {
      committed.push(await emitInTransaction("commit"), (await tenant.emit("by.http")).id);
      await emitInTransaction("rollback");
      const listed = await tenant.deliveries();
      expect(listed.map(({ subscription_id }) => subscription_id)).toEqual(
        Array(committed.length + 1).fill(subscription.id),
      );
    }
    await application.end();

    const [incident] = await tenant.until({ status: "incident" });
    broken = false;
    await tenant.ok("POST", `${tenant.E}/deliveries/${incident.id}/retry`);
    await tenant.until({ status: "delivered" }, committed.length + 1);
    expect(receiver.requests.map(({ headers }) => headers["webhook-id"]).sort()).toEqual(
      [...committed, fragile, fragile, fragile].sort(),
    );
  }
  await Promise.all([useAsTenant(), useAsTenant(), useAsTenant()]);

  // No server connection is listening, so all of that was found by polling.
  expect(await sessionStates(pooler.url)).toEqual(Array(serverConnections).fill(clean));
  expect(pooler.output()).not.toContain("WARNING");
  for (const dispatcher of dispatchers) {
    await eventually(async () => (await fetch(`${dispatcher.metricsUrl}/health/ready`)).ok);
    expect(dispatcher.output()).not.toContain('"level":"error"');
  }
});

test("pipelined statements that fail, or lose their server, disturb no other client of the pooler", async (context) => {
  const program = requireProgram(context, "pgbouncer");
  const database = await createDatabase();
  onTestFinished(database.drop);
  const pooler = await startPgBouncer(program, database.url);
  const db = new Database({ url: pooler.url, role: "owner" });
  onTestFinished(() => db.close());

  const tenantOrFault = `select current_setting('weave.tenant_id') as tenant, 1 / $1::integer,
                                case when $2 then pg_terminate_backend(pg_backend_pid()) end`;
  const calls = Array.from({ length: 200 }, (_, n) => ({
    tenantId: `tenant-${n}`,
    fault: n % 50 === 1 ? "outage" : n % 3 === 0 ? "22012" : undefined,
  }));
  const answers = calls.map(({ tenantId, fault }) =>
    db.query(tenantOrFault, [fault === "22012" ? 0 : 1, fault === "outage"], { tenantId }).then(
      ([{ tenant }]) => tenant,
      (error) => (isOutage(error) ? "outage" : error.code),
    ),
  );
  expect(await Promise.all(answers)).toEqual(calls.map(({ tenantId, fault }) => fault ?? tenantId));
  expect(await sessionStates(pooler.url)).toEqual(Array(serverConnections).fill(clean));
});
