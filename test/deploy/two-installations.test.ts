import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { runOnce, runWeave, startInstallation, startReceiver } from "../harness/index.ts";

let staging;
let production;
beforeAll(async () => {
  [staging, production] = await Promise.all([startInstallation(), startInstallation()]);
});
afterAll(() => Promise.all([staging.stop(), production.stop()]));

/** One installation's login, pointed at the other's database. */
const crossed = (from, to) => Object.assign(new URL(from.db.url), { pathname: to.db.name }).href;

test("two installations in one cluster each deliver their own events", async () => {
  await Promise.all(
    [staging, production].map(async (weave) => {
      const receiver = await startReceiver();
      onTestFinished(receiver.stop);
      await weave.subscribeByUrl(receiver);
      const overHttp = await weave.emit();
      const [inSql] = await weave.db.sql("select weave.emit($1, 'thing.happened', '{}') as id", [
        weave.scope,
      ]);
      await weave.until({ status: "delivered" }, 2);
      expect(receiver.requests.map(({ headers }) => headers["webhook-id"]).sort()).toEqual(
        [overHttp.id, inSql.id].sort(),
      );
    }),
  );
});

test("a token of one means nothing to the other", async () => {
  const path = "/api/v1/tenants/default/projects/default/environments/default/events";
  expect((await staging.request("GET", path)).status).toBe(200);
  expect((await production.request("GET", path, undefined, staging.token)).status).toBe(401);
});

test("neither's login or roles can read, claim or emit in the other's database", async () => {
  for (const [from, to] of [
    [staging, production],
    [production, staging],
  ]) {
    const refused = (...statements) =>
      expect(runOnce(crossed(from, to), ...statements), statements.join("; ")).rejects.toMatchObject({
        code: "42501",
      });
    for (const role of ["none", `weave_api_${from.db.name}`, `weave_dispatcher_${from.db.name}`]) {
      await refused(`set role ${role}`, "select from weave.events");
      await refused(`set role ${role}`, "select weave.master_keys_in_use()");
      await refused(`set role ${role}`, `select weave.emit('${to.scope}', 'thing.happened', '{}')`);
    }
    await refused(`set role weave_api_${to.db.name}`);
    await refused(`set role weave_dispatcher_${to.db.name}`);
  }
});

test("a dispatcher pointed at the wrong database does not start", async () => {
  const env = { WEAVE_DATABASE_URL: crossed(staging, production), WEAVE_METRICS_PORT: "0" };
  const { status, stderr } = await runWeave(["dispatcher"], { env });
  expect(status).not.toBe(0);
  expect(stderr).toContain(`weave_dispatcher_${production.db.name}`);
});
