import { expect, onTestFinished, test } from "vitest";
import { eventually, runOnce, startInstallation } from "../harness/index.ts";
import { expectProblem } from "../harness/scenario.ts";

async function setUp() {
  const weave = await startInstallation({ dispatcher: false });
  onTestFinished(weave.stop);
  const asAdministrator = (statement) => runOnce(process.env.WEAVE_TEST_DATABASE_URL, statement);
  return {
    weave,
    emit: () => weave.request("POST", `${weave.E}/events`, { type: "order.paid", data: {} }),
    /** Only new connections see the change. */
    alter: (change) => asAdministrator(`alter database ${weave.db.name} ${change}`),
    disconnect: () =>
      asAdministrator(
        `select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${weave.db.name}'`,
      ),
  };
}

test("a database that is closed to connections gives 503 until it opens", async () => {
  const { emit, alter, disconnect } = await setUp();
  await alter("allow_connections false");
  await disconnect();
  expectProblem(await emit(), 503, "WV-UNAVAILABLE");
  await alter("allow_connections true");
  await eventually(async () => (await emit()).status === 202);
});

test("connections to a read-only server are given up, so writes resume once there is a primary", async () => {
  const { weave, emit, alter, disconnect } = await setUp();
  const addProject = () => weave.request("POST", `${weave.T}/projects`, { name: "later" });
  for (const write of [emit, addProject]) {
    await alter("set default_transaction_read_only = on");
    await disconnect();
    expectProblem(await write(), 503, "WV-UNAVAILABLE");
    await alter("reset all");
    await eventually(async () => (await write()).status < 300, { timeoutMs: 5_000 });
  }
});

test("times are the same under any DateStyle", async () => {
  const { weave, alter, disconnect } = await setUp();
  await weave.subscribeByUrl({ url: "https://receiver.test" });
  await weave.emit();
  const read = async () => [await weave.deliveries(), await weave.ok("GET", `${weave.E}/subscriptions`)];
  const before = await read();
  await alter("set datestyle = 'SQL, DMY'");
  await disconnect();
  expect(await eventually(read)).toEqual(before);
});
