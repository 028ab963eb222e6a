import { Database, isOutage } from "@weave-outbox/store";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, startInstallation } from "../harness/index.ts";
import { startProxy } from "../harness/proxy.ts";

let weave;
beforeAll(async () => {
  weave = await startInstallation({ dispatcher: false });
});
afterAll(() => weave.stop());

async function behindProxy(role, onTestFinished) {
  const { hostname, port } = new URL(weave.db.url);
  const proxy = await startProxy(() => ({ host: hostname, port: Number(port || 5432) }));
  onTestFinished(proxy.stop);
  return { proxy, db: new Database({ url: proxy.route(weave.db.url), role }) };
}

const isLocked = async (key) =>
  (await weave.db.sql("select from pg_locks where locktype = 'advisory' and objid = $1", [key])).length > 0;

test.concurrent("a process that falls silent inside a transaction loses its locks", async ({
  onTestFinished,
}) => {
  const { proxy, db } = await behindProxy("api", onTestFinished);
  const error = await db
    .transaction(weave.tenant_id, async ({ $client }) => {
      await $client.query("select pg_advisory_xact_lock(700001)");
      proxy.stall();
      await eventually(async () => !(await isLocked(700001)), { timeoutMs: 25_000 });
      proxy.mend();
    })
    .catch((failure) => failure);
  expect(isOutage(error), error?.message).toBe(true);
  await db.close();
});

test.concurrent("a process that stops reading a large answer loses its locks", async ({
  onTestFinished,
  skip,
}) => {
  skip(process.platform !== "linux", "tcp_user_timeout needs Linux");
  const { proxy, db } = await behindProxy("dispatcher", onTestFinished);
  const stalled = proxy.passing("700002", 20_000).then(proxy.stall);
  const failure = db
    .query("select pg_advisory_xact_lock(700002), repeat('x', 1000000) from generate_series(1, 100)")
    .catch((error) => error);
  await stalled;
  await eventually(() => isLocked(700002));
  await eventually(async () => !(await isLocked(700002)), { timeoutMs: 25_000 });
  proxy.mend();
  expect(isOutage(await failure)).toBe(true);
  await db.close();
});

test.concurrent("while the database is out of reach, an emit gets 503 and is not stored", async ({
  onTestFinished,
}) => {
  const { proxy } = await behindProxy("api", onTestFinished);
  const api = await weave.startApi({ WEAVE_DATABASE_URL: proxy.route(weave.db.url) });
  const emit = () =>
    fetch(`${api.url}${weave.E}/events`, {
      method: "POST",
      headers: { authorization: `Bearer ${weave.token}` },
      body: '{"type": "thing.happened", "data": {}, "idempotency_key": "only"}',
    });
  const stored = () => weave.db.sql("select id from weave.events");

  proxy.cut();
  const refused = await emit();
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "1"]);
  expect(await stored()).toEqual([]);

  // The statement commits, and its answer is lost.
  proxy.mend();
  const silenced = proxy.passing("weave.commit_events", 20_000).then(proxy.stall);
  const unanswered = emit();
  await silenced;
  await eventually(async () => (await stored()).length === 1);
  proxy.cut();
  expect((await unanswered).status).toBe(503);

  proxy.mend();
  const { id } = await (await emit()).json();
  expect(await stored()).toEqual([{ id }]);
});
