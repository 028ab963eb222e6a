import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { connect, eventually, runOnce } from "../harness/index.ts";
import { spawnWeave, startWeave } from "../harness/processes.ts";
import { testReceiver } from "../harness/scenario.ts";
import { startPrivateServer } from "../harness/server.ts";
import { openTerminal } from "./terminal.ts";

const server = await startPrivateServer();
afterAll(server.stop);
const hbaFile = join(server.dataDir, "cluster", "pg_hba.conf");
writeFileSync(
  hbaFile,
  `host strict strict,postgres all scram-sha-256\nhost strict all all reject\n${readFileSync(hbaFile)}`,
);
await runOnce(
  server.url,
  "create role administrator login createrole createdb password 'admin-secret'",
  "alter system set log_statement = 'all'",
  "select pg_reload_conf()",
);

const urlOf = (username, password, database) =>
  Object.assign(new URL(server.url), { username, password, pathname: database }).href;
const emit = (scope = "default/default/default") => `select weave.emit('${scope}', 'order.paid', '{}')`;
const succeeded = { status: 0, stderr: "" };

async function ask(url, text) {
  const client = await connect(url);
  return (await client.query(text).finally(() => client.end())).rows;
}

/** An application's folder, whose .env has the DATABASE_URL of this login. */
function folderFor(url) {
  const cli = openTerminal({ DATABASE_URL: "" });
  onTestFinished(cli.close);
  if (url) cli.save(".env", `DATABASE_URL=${url}\n`);
  const path = join(cli.home, ".env");
  const text = () => readFileSync(path, "utf8");
  return { ...cli, path, text, env: () => parseEnv(text()) };
}

/** An application with a database and a login of its own. */
async function application({ name = `shop_${randomBytes(4).toString("hex")}`, rights = "createrole" } = {}) {
  await runOnce(
    server.url,
    `create role ${name} login ${rights} password 'app-secret'`,
    `create database ${name} owner ${name}`,
  );
  const url = urlOf(name, "app-secret", name);
  return {
    name,
    url,
    superuserUrl: Object.assign(new URL(server.url), { pathname: name }).href,
    ...folderFor(url),
  };
}

async function serveFrom(folder) {
  const serve = await startWeave(
    "serve",
    { WEAVE_URL_PRIVATE_NETWORKS: '["127.0.0.0/8"]' },
    { cwd: folder.home },
  );
  onTestFinished(serve.stop);
  expect(await folder.run("init --base-url", [serve.url])).toMatchObject(succeeded);
}

const counts = (app) =>
  ask(
    app.superuserUrl,
    `select (select count(*) from weave.tokens) as tokens, (select count(*) from weave.environments) as environments,
            (select count(*) from pg_roles where rolname ~ '^weave_(service|migrator)_' and (
               pg_has_role(oid, 'weave_api_${app.name}', 'member'))) as logins`,
  );
const ofOneRun = [{ tokens: "1", environments: "1", logins: "2" }];

test("one command prepares the database, and the other commands then need nothing typed", async () => {
  const app = await application();
  const { stdout, ...result } = await app.run("init");
  expect(result).toEqual(succeeded);
  expect(stdout).toContain("npx weave serve");
  expect(stdout).toContain("--base-url http://localhost:3000/webhooks");

  await serveFrom(app);
  const receiver = await testReceiver();
  await app.json("subscriptions save --name orders --event-types * --url", [receiver.url]);
  await runOnce(app.url, emit());
  await eventually(() => receiver.requests.length === 1);
  expect(await app.run("migrate")).toEqual({ ...succeeded, stdout: "The schema is up to date.\n" });
  expect(await app.json("doctor")).toMatchObject({ healthy: true });

  const env = app.env();
  await expect(runOnce(env.WEAVE_DATABASE_URL, "drop table weave.events")).rejects.toThrow("must be owner");
  const log = readFileSync(join(server.dataDir, "server.log"), "utf8");
  expect(log).toContain("login password 'SCRAM-SHA-256$");
  const passwords = [env.WEAVE_DATABASE_URL, env.WEAVE_OWNER_DATABASE_URL].map(
    (url) => new URL(url).password,
  );
  for (const secret of [...passwords, env.WEAVE_MASTER_KEY, env.WEAVE_ACCESS_TOKEN]) {
    expect((log + stdout).includes(secret)).toBe(false);
  }

  // The file is lost, while a stored secret needs its key.
  app.save(".env", `DATABASE_URL=${app.url}\n`);
  const refused = await app.run("init");
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("encrypted with master key") });
  expect(app.env()).toEqual({ DATABASE_URL: app.url });

  appendFileSync(app.path, `WEAVE_MASTER_KEY=${env.WEAVE_MASTER_KEY}\n`);
  expect((await app.run("init")).stdout).toContain(new URL(env.WEAVE_DATABASE_URL).username);
  expect(app.env().WEAVE_MASTER_KEY).toBe(env.WEAVE_MASTER_KEY);
  for (const url of [env.WEAVE_DATABASE_URL, app.env().WEAVE_DATABASE_URL]) await runOnce(url, "select");

  // The key is lost for good, and the message's own command is followed.
  app.save(".env", `DATABASE_URL=${app.url}\n`);
  const [forget] = /keys forget \w+/.exec(refused.stderr);
  expect(await app.run(forget, [], { env: { WEAVE_OWNER_DATABASE_URL: app.url } })).toMatchObject(succeeded);
  expect(await app.run("init")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("master key is new"),
  });
});

test("an administrator prepares it for a login with no rights, and their own password is not kept", async () => {
  await runOnce(
    urlOf("administrator", "admin-secret", "postgres"),
    "create role plain login password 'app-secret'",
    "create database managed",
    "revoke connect on database managed from public",
    "grant connect on database managed to plain",
  );
  const url = urlOf("plain", "app-secret", "managed");
  const folder = folderFor();
  const flags = [
    "--database-url",
    urlOf("administrator", "admin-secret", "managed"),
    "--scope",
    "acme/shop #1/live",
  ];
  expect(await folder.run("init", flags, { env: { DATABASE_URL: url } })).toMatchObject(succeeded);

  expect(statSync(folder.path).mode & 0o777).toBe(0o600);
  expect(folder.text()).not.toContain("admin-secret");
  await runOnce(url, emit("acme/shop #1/live"));
  await expect(runOnce(url, "select from weave.events")).rejects.toThrow("permission denied");
  expect(await folder.run("migrate")).toMatchObject(succeeded);

  const before = folder.text();
  expect(await folder.run("init", [], { env: { DATABASE_URL: url } })).toMatchObject(succeeded);
  expect(folder.text()).toBe(before);
});

test("a superuser's run leaves no superuser as owner, and the owner's login can apply an upgrade", async () => {
  const app = await application({ rights: "" });
  expect(await app.run("init --database-url", [app.superuserUrl])).toMatchObject(succeeded);
  await runOnce(app.superuserUrl, "update weave.schema_release set definitions_sha256 = 'older'");
  expect((await app.run("migrate")).stdout).toContain("Applied functions and views");
  expect(
    await ask(
      app.superuserUrl,
      `select pg_get_userbyid(proowner) as owner from pg_proc where pronamespace = 'weave'::regnamespace
       union select pg_get_userbyid(relowner) from pg_class where relnamespace = 'weave'::regnamespace`,
    ),
  ).toEqual([{ owner: `weave_owner_${app.name}` }]);
});

test("a login that cannot create roles is told what to ask for, and then serves as the only login", async () => {
  const app = await application({ rights: "" });
  const { status, stderr } = await app.run("init");
  expect(status).toBe(2);
  expect(await ask(app.url, "select from pg_namespace where nspname = 'weave'")).toEqual([]);

  await runOnce(app.superuserUrl, ...stderr.match(/(?<=^ {2}).*;$/gm));
  expect(await app.run("init")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("may not create logins"),
  });
  expect(app.env().WEAVE_DATABASE_URL).toBe(app.url);
  expect(await app.run("migrate")).toMatchObject(succeeded);
  await runOnce(app.url, emit());
});

test("where the server turns new logins away, the application's login is used and none is left behind", async () => {
  const app = await application({ name: "strict", rights: "" });
  const { stdout } = await app.run("init --database-url", [app.superuserUrl]);
  expect(stdout).toContain("turned a new one away");
  expect(stdout).toContain("set WEAVE_OWNER_DATABASE_URL");
  expect(app.env().WEAVE_DATABASE_URL).toBe(app.url);
  expect(await counts(app)).toMatchObject([{ logins: "0" }]);
  expect((await app.run("doctor")).stdout).toMatch(/^ok +roles +strict can run the api and the dispatcher/m);
});

test("a second administrator can run it, with one statement's help where PostgreSQL needs that", async () => {
  const app = await application();
  expect(await app.run("init")).toMatchObject(succeeded);
  const colleague = folderFor(urlOf("administrator", "admin-secret", app.name));
  const { status, stderr } = await colleague.run("init");
  if (status !== 0) {
    await runOnce(app.superuserUrl, stderr.match(/grant .* with admin option/)[0]);
    expect(await colleague.run("init")).toMatchObject(succeeded);
  }
  expect(await colleague.run("migrate")).toMatchObject(succeeded);
});

test("runs at the same moment, and later ones, leave what one run does", async () => {
  const app = await application();
  const results = await Promise.all([app.run("init"), app.run("init"), app.run("init")]);
  expect(results).toMatchObject([succeeded, succeeded, succeeded]);
  expect(app.text().match(/WEAVE_MASTER_KEY/g)).toHaveLength(1);
  expect(await counts(app)).toEqual(ofOneRun);

  // A colleague, with a file of their own, locks nobody out.
  expect((await folderFor(app.url).run("init")).stdout).toContain("every process must use the same one");
  await runOnce(app.env().WEAVE_DATABASE_URL, "select");
});

test.each([
  ["migrating", "select pg_advisory_xact_lock(x'77656176'::integer, 1)"],
  ["issuing the token", "select pg_advisory_xact_lock(x'77656177'::integer, hashtext('bootstrap'))"],
])("a run that is killed while %s is finished by the next", async (_, lock) => {
  const app = await application();
  const gate = await connect(app.superuserUrl);
  await gate.query(`begin; ${lock}`);
  const { child, exited } = spawnWeave(["init"], { DATABASE_URL: "" }, app.home);
  const waiting = "select from pg_locks where locktype = 'advisory' and not granted";
  await eventually(async () => (await gate.query(waiting)).rowCount > 0, { timeoutMs: 40_000 });
  child.kill("SIGKILL");
  await exited;
  await gate.end();

  expect(await app.run("init")).toMatchObject(succeeded);
  expect((await app.run("doctor")).stdout).toMatch(/^ok +migrations/m);
  await runOnce(app.url, emit());
});

test("a file keeps its bytes and its key, and still serves once the server has been made again", async () => {
  const app = await application();
  const key = randomBytes(32).toString("base64");
  const original = Buffer.concat([
    Buffer.from(`\ufeffDATABASE_URL="${app.url}?application_name=a&keepalives=1"\r\n\r\n# caf`),
    Buffer.from([0xe9]),
    Buffer.from(
      `\r\n  \r\n  # indented\r\nexport WEAVE_MASTER_KEY='${key}' # ours\r\nWEAVE_BASE_URL=\r\nLAST=1\r\n  # no line end`,
    ),
  ]);
  app.save(".env", original);
  execFileSync("git", ["init", "--quiet"], { cwd: app.home });
  expect((await app.run("init")).stdout).toContain("git would commit .env");
  const kept = original.toString("latin1").replace("WEAVE_BASE_URL=", "# $&");
  expect(readFileSync(app.path, "latin1").slice(0, kept.length)).toBe(kept);
  expect(app.text()).not.toMatch(/[^\r]\n/);
  const first = app.env();
  expect(app.text().match(/WEAVE_MASTER_KEY/g)).toHaveLength(1);
  expect(first).toMatchObject({ WEAVE_BASE_URL: "http://127.0.0.1:8080", LAST: "1" });

  const logins = [first.WEAVE_DATABASE_URL, first.WEAVE_OWNER_DATABASE_URL].map(
    (url) => new URL(url).username,
  );
  await runOnce(app.superuserUrl, "drop schema weave cascade", `drop role ${logins}`);
  app.save(".gitignore", ".env\n");
  const { stdout } = await app.run("init");
  expect(stdout).toContain("did not work for this tenant");
  expect(stdout).not.toContain("git would commit");
  expect(app.env()).toEqual({
    ...first,
    WEAVE_ACCESS_TOKEN: expect.not.stringContaining(first.WEAVE_ACCESS_TOKEN),
  });
  expect(app.text()).toContain(`# WEAVE_ACCESS_TOKEN=${first.WEAVE_ACCESS_TOKEN}`);
  expect(await app.run("migrate")).toMatchObject(succeeded);

  const other = await application();
  expect(await app.run("init --database-url", [other.url])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("leads to another database"),
  });
});

test("a command that is pointed elsewhere uses nothing from the file", async () => {
  const [app, other] = [await application(), await application()];
  expect((await app.run("init --env-path weave.env")).stdout).toContain("set WEAVE_ENV_FILE");
  const named = { WEAVE_ENV_FILE: "weave.env" };
  expect(await app.run("migrate", [], { env: named })).toMatchObject(succeeded);
  const elsewhere = { WEAVE_DATABASE_URL: other.url };
  expect((await app.run("migrate", [], { env: { ...named, ...elsewhere } })).stderr).toContain(
    "differs from",
  );

  app.save(".env", readFileSync(join(app.home, "weave.env")));
  expect((await app.run("migrate", [], { env: elsewhere })).stdout).toContain("Applied 0016");
  const receiver = await testReceiver();
  for (const [flags, env] of [
    [["--base-url", receiver.url], {}],
    [[], { WEAVE_BASE_URL: receiver.url }],
  ]) {
    expect((await app.run("subscriptions list", flags, { env })).stderr).toContain("set WEAVE_ACCESS_TOKEN");
  }
  expect(receiver.requests).toEqual([]);
});

test.each([
  ["no database", () => {}, "Set DATABASE_URL"],
  [
    "another kind of database",
    (folder) => folder.save(".env", "DATABASE_URL=sqlite:///db\n"),
    "must be a URL",
  ],
  ["a folder named .env", (folder) => mkdirSync(folder.path), "--env-path"],
  ["a file in UTF-16", (folder) => folder.save(".env", Buffer.from("\ufeffA=b\n", "utf16le")), "UTF-8"],
])("it explains %s", async (_, arrange, message) => {
  const folder = folderFor();
  arrange(folder);
  expect(await folder.run("init")).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("with a path in --base-url, it shows how to mount Weave at that path", async () => {
  const app = await application();
  const { stdout } = await app.run("init --base-url http://localhost:3000/hooks/");
  expect(stdout).toContain('basePath: "/hooks",');
  expect(stdout).toContain('app.use("/hooks", weave.handler)');
  expect(stdout).not.toContain("weave serve");
});
