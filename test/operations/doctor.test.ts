import { randomBytes } from "node:crypto";
import { tmpdir } from "node:os";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { createDatabase, handleSecret, runOnce, runWeave, startReceiver } from "../harness/index.ts";
import { sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation();
beforeAll(async () => {
  const receiver = await startReceiver();
  await weave.subscribe(receiver);
  await weave.subscribeByUrl(receiver);
  await receiver.stop();
});

/** The exit status, and a line for each failure with its remedy. */
async function doctor(overrides = {}) {
  const env = { ...weave.settings, ...overrides };
  const { status, stdout } = await runWeave(["doctor", "--output", "json"], { env });
  expect(stdout).not.toContain(new URL(weave.db.url).password);
  const { findings } = JSON.parse(stdout);
  const lines = (wanted) =>
    findings
      .filter((found) => found.status === wanted)
      .map(({ check, detail, remedy }) => `${check}: ${detail}. ${remedy}`);
  return { status, failures: lines("fail"), warnings: lines("warn") };
}

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test("a sound installation passes every check", async () => {
  const { status, stdout } = await runWeave(["doctor"], { env: weave.settings });
  expect(status).toBe(0);
  for (const check of [
    "settings",
    "roles",
    "migrations",
    "secret handles",
    "master keys",
    "dispatchers",
    "backlog",
  ]) {
    expect(stdout).toMatch(new RegExp(`^ok +${check} `, "m"));
  }
  expect(stdout).not.toContain(handleSecret);
});

test("it names each bad setting", async () => {
  expect(await doctor({ WEAVE_PORT: "eighty", WEAVE_MASTER_KEY: "short" })).toMatchObject({
    status: 2,
    failures: matching(/WEAVE_PORT/, /WEAVE_MASTER_KEY/),
  });
});

test("it tells a missing database from one that was never migrated", async () => {
  expect(await doctor({ WEAVE_DATABASE_URL: `${weave.db.url}_typo` })).toMatchObject({
    status: 1,
    failures: matching(/^database: .*does not exist.*Create the database/),
  });
  const empty = await createDatabase({ migrated: false });
  onTestFinished(() => empty.drop());
  expect((await doctor({ WEAVE_DATABASE_URL: empty.url })).failures).toEqual(
    matching(/^roles: .*weave migrate/),
  );
});

test("it finds a migration that is not applied", async () => {
  await weave.db.sql("update weave.migrations set name = 'x' || name where name like '0017%'");
  onTestFinished(() => weave.db.sql("update weave.migrations set name = ltrim(name, 'x')"));
  expect((await doctor()).failures).toEqual(matching(/^migrations: .*behind.*weave migrate/));
});

test("the grant that it suggests for a login without a role mends it", async () => {
  const login = `${weave.db.name}_sender`;
  await runOnce(weave.db.adminUrl, `create role ${login} login password 'sender'`);
  onTestFinished(() => runOnce(weave.db.adminUrl, `drop role ${login}`));
  const url = Object.assign(new URL(weave.db.url), { username: login, password: "sender" }).href;
  const { failures } = await doctor({ WEAVE_SCHEDULER_DATABASE_URL: url });
  expect(failures).toEqual(matching(/^roles: .*cannot run `weave dispatcher`/));
  await weave.db.sql(/grant .*;/.exec(failures[0])[0]);
  expect(await doctor({ WEAVE_SCHEDULER_DATABASE_URL: url })).toMatchObject({ status: 0 });
});

test("it finds secrets that cannot be read, handles with no grant, and a missing master key", async () => {
  const grant = {
    scope: "other/other/other",
    handle: "a",
    provider: "env",
    locator: "WEAVE_CONNECTION_SECRET_UNSET",
  };
  const { failures } = await doctor({
    WEAVE_SECRET_GRANTS: JSON.stringify([
      grant,
      { ...grant, handle: "b", provider: "file", locator: weave.db.name },
    ]),
    WEAVE_SECRET_ROOT: tmpdir(),
    WEAVE_MASTER_KEY: randomBytes(32).toString("base64"),
  });
  expect(failures).toEqual(
    matching(
      /a: WEAVE_CONNECTION_SECRET_UNSET is not set/,
      /b: .*ENOENT/,
      /default\/default\/default signs with receiver-key.*WEAVE_SECRET_GRANTS/,
      /^master keys: .*weave keys forget [0-9a-f]{12}/,
    ),
  );
});

test("it finds that no dispatcher is alive, and tells a stuck backlog from a paused one", async () => {
  await weave.dispatcher.stop();
  await weave.emit();
  await weave.db.sql("update weave.queue set due = now() - interval '1 hour'");
  expect((await doctor()).failures).toEqual(
    matching(/^dispatchers: No dispatcher/, /^backlog: 2 unfinished.*ready to send for 36\d\d s/),
  );
  await weave.ok("POST", "/admin/dispatch/pause");
  expect(await doctor()).toMatchObject({
    failures: matching(/^dispatchers: No dispatcher/),
    warnings: expect.arrayContaining(matching(/paused.*weave dispatch resume/)),
  });
});
