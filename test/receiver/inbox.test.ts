import { randomUUID } from "node:crypto";
import { Inbox } from "@weave-outbox/receiver";
import pg from "pg";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createDatabase } from "../harness/index.ts";
import { openTransaction } from "../harness/scenario.ts";

const database = await createDatabase();
const pool = new pg.Pool({ connectionString: database.url, options: "-c synchronous_commit=off" });
await pool.query("create table effects (event_id text, once integer unique deferrable initially deferred)");
await Promise.all(Array.from({ length: 5 }, () => new Inbox(pool).install()));

afterAll(async () => {
  await pool.end();
  await database.drop();
});

const newInbox = (source = randomUUID()) => new Inbox(pool, { source });
const newEvent = () => ({
  id: randomUUID(),
  type: "order.placed",
  data: { s: "\0" },
  body: '{"s":"\\u0000"}',
});
const effect = (tx: pg.PoolClient, { id }: { id: string }) =>
  tx.query("insert into effects values ($1)", [id]);
const effects = async ({ id }: { id: string }) =>
  (await pool.query("select from effects where event_id = $1", [id])).rowCount;

const failures: Record<string, (tx: pg.PoolClient) => Promise<unknown>> = {
  throws: () => Promise.reject(new Error("out of stock")),
  "swallows a failed query": (tx) => tx.query("select 1 / 0").catch(() => {}),
  "breaks a deferred constraint": (tx) => tx.query("insert into effects (once) values (1), (1)"),
};
const failing = (fail: (typeof failures)[string]) => (tx: pg.PoolClient, event: { id: string }) =>
  effect(tx, event).then(() => fail(tx));

test("a client or a URL in place of the pool is refused at once", () => {
  for (const notPool of [new pg.Client(database.url), database.url, undefined]) {
    expect(() => new Inbox(notPool as never)).toThrow("Inbox needs a pool");
  }
});

test("a process that starts does not wait for another's open transaction", async () => {
  const impatient = new pg.Pool({ connectionString: database.url, lock_timeout: 1_000 });
  onTestFinished(() => impatient.end());
  await newInbox().claim(await openTransaction(database), newEvent());
  await expect(new Inbox(impatient).install()).resolves.toBeUndefined();
});

test("twenty copies at once take effect once, and once more under another source", async () => {
  const [inbox, event] = [newInbox(), newEvent()];
  const firsts = await Promise.all(Array.from({ length: 20 }, () => inbox.once(event, effect)));
  expect([firsts.filter(Boolean).length, await effects(event)]).toEqual([1, 1]);
  expect(await newInbox().once(event, effect)).toBe(true);
});

test.each(
  Object.entries({
    ...failures,
    "loses its connection": (tx: pg.PoolClient) => tx.query("select pg_terminate_backend(pg_backend_pid())"),
  }),
)("work that %s is not acknowledged, and the next attempt takes effect", async (_, fail) => {
  const [inbox, event] = [newInbox(), newEvent()];
  await expect(inbox.once(event, failing(fail))).rejects.toThrow();
  expect([await inbox.once(event, effect), await effects(event)]).toEqual([true, 1]);
});

test("commits wait for the disk even where the pool's do not", async () => {
  let setting: unknown;
  await newInbox().once(newEvent(), async (tx) => {
    [setting] = (await tx.query("show synchronous_commit")).rows;
  });
  expect(setting).toEqual({ synchronous_commit: "on" });
});

test("claim follows the caller's own transaction, and refuses a pool", async () => {
  const [inbox, event] = [newInbox(), newEvent()];
  await expect(inbox.claim(pool, event)).rejects.toThrow(/open transaction/);
  const tx = await pool.connect();
  const firsts = [];
  for (const ending of ["rollback", "commit", "commit"]) {
    await tx.query("begin");
    firsts.push(await inbox.claim(tx, event));
    await tx.query(ending);
  }
  tx.release();
  expect(firsts).toEqual([true, true, false]);
});

test("stored events reach one worker each, as they arrived, and stay deduplicated", async () => {
  const [inbox, events] = [newInbox(), Array.from({ length: 30 }, newEvent)];
  for (const event of [...events, ...events]) await inbox.store(event);
  const seen: unknown[] = [];
  const worker = async () => {
    while (await inbox.processNext((_, event) => seen.push(event)));
  };
  await Promise.all([worker(), worker(), worker()]);
  expect(seen).toHaveLength(30);
  expect(seen).toEqual(expect.arrayContaining(events));
  expect(await inbox.store(events[0])).toBe(false);
});

test.each(Object.entries(failures))(
  "stored work that %s is undone, steps aside and comes back",
  async (_, fail) => {
    const [inbox, bad, good] = [newInbox(), newEvent(), newEvent()];
    await inbox.store(bad);
    await inbox.store(good);
    await expect(inbox.processNext(failing(fail))).rejects.toThrow();
    await inbox.processNext(effect);
    expect([await effects(bad), await effects(good)]).toEqual([0, 1]);

    await pool.query("update webhook_inbox set due_at = due_at - interval '2 seconds' where event_id = $1", [
      bad.id,
    ]);
    await inbox.processNext(effect);
    expect(await effects(bad)).toBe(1);
  },
);

test("prune forgets only what is old and finished", async () => {
  const [inbox, old, recent, unfinished] = [newInbox(), newEvent(), newEvent(), newEvent()];
  await inbox.once(old, effect);
  await inbox.store(unfinished);
  await pool.query("update webhook_inbox set received_at = now() - interval '31 days'");
  await inbox.once(recent, effect);
  expect(await inbox.prune(30)).toBe(1);
  expect(await Promise.all([old, recent, unfinished].map((event) => inbox.store(event)))).toEqual([
    true,
    false,
    false,
  ]);
});
