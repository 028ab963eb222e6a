import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import path from "node:path";
import { freePort } from "@weave-outbox/local-postgres";
import { Database, isOutage, readEncryption, readSslSettings } from "@weave-outbox/store";
import { afterAll, afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { checkEncryption } from "../../apps/cli/src/doctor/database-checks.ts";
import { testFolder } from "../deploy/programs.ts";
import { runWeave } from "../harness/index.ts";
import { startPrivateServer, withClientPrograms } from "../harness/server.ts";
import { startTlsServer } from "../harness/tls-postgres.ts";

const [server, withoutTls] = await Promise.all([startTlsServer(), startPrivateServer()]);
afterAll(() => Promise.all([server.stop(), withoutTls.stop()]));
beforeEach(() => void vi.stubEnv("HOME", testFolder()));
afterEach(() => void vi.unstubAllEnvs());

const { authority, otherAuthority, client, clientKey } = server.files;
const question = `select case when ssl then 'encrypted' else 'plain' end as way
                  from pg_stat_ssl where pid = pg_backend_pid()`;

function open(url, poolSize = 1) {
  const db = new Database({ url, role: "owner", poolSize });
  onTestFinished(() => db.close());
  return db;
}

const withPsql = (url) =>
  spawnSync("psql", ["-XAtwc", question, url], {
    encoding: "utf8",
    env: withClientPrograms(),
  }).stdout.trim() || "refused";

async function withWeave(url) {
  const db = new Database({ url, role: "owner" });
  const [{ way }] = await db.query(question).catch(() => [{ way: "refused" }]);
  await db.close();
  return way;
}

async function expectBoth(url, way) {
  expect({ psql: withPsql(url), weave: await withWeave(url) }).toEqual({ psql: way, weave: way });
}

test.each([
  // sslmode, then a login that may connect either way, only with TLS, only without, and a server with no TLS.
  ["disable", "plain", "refused", "plain", "plain"],
  ["allow", "plain", "encrypted", "plain", "plain"],
  ["prefer", "encrypted", "encrypted", "plain", "plain"],
  ["require", "encrypted", "encrypted", "refused", "refused"],
])("sslmode=%s connects as psql does", async (mode, ...ways) => {
  const urls = [
    ...["either_way", "tls_only", "plain_only"].map((login) => server.urlOf(login)),
    withoutTls.url,
  ];
  for (const [n, url] of urls.entries()) await expectBoth(`${url}?sslmode=${mode}`, ways[n]);
});

test.each([
  // sslmode, then the right authority and name, a name that the certificate lacks, and another authority.
  ["require", "encrypted", "encrypted", "refused"],
  ["verify-ca", "encrypted", "encrypted", "refused"],
  ["verify-full", "encrypted", "refused", "refused"],
])("sslmode=%s checks a private authority as psql does", async (mode, right, otherName, stranger) => {
  const url = (host, file) => `${server.urlOf("either_way", host)}?sslmode=${mode}&sslrootcert=${file}`;
  await expectBoth(url("localhost", authority), right);
  await expectBoth(url("127.0.0.1", authority), otherName);
  await expectBoth(url("localhost", otherAuthority), stranger);
});

test("a URL with no sslmode reaches every server that psql does, and prefers TLS to another machine", async () => {
  await expectBoth(server.urlOf("tls_only"), "encrypted");
  await expectBoth(withoutTls.url, "plain");
  expect(readSslSettings("postgres://weave@db.example.com/weave")).toMatchObject({
    mode: "prefer",
    local: false,
  });
  expect(readSslSettings("postgres://weave@/weave?host=/run/postgresql&sslmode=require").mode).toBe(
    "disable",
  );
});

test("a URL that names an authority and no mode is verified", async () => {
  expect(await withWeave(`${server.urlOf("either_way")}?sslrootcert=${authority}`)).toBe("encrypted");
  expect(await withWeave(`${server.urlOf("either_way")}?sslrootcert=${otherAuthority}`)).toBe("refused");
});

test("psql's variables, its folder and a client certificate all apply", async () => {
  const url = server.urlOf("either_way");
  vi.stubEnv("PGSSLMODE", "verify-full");
  await expectBoth(url, "refused");
  await expectBoth(`${url}?sslmode=disable`, "plain");
  mkdirSync(path.join(process.env.HOME, ".postgresql"));
  copyFileSync(authority, path.join(process.env.HOME, ".postgresql/root.crt"));
  await expectBoth(url, "encrypted");
  await expectBoth(server.urlOf("by_certificate"), "refused");
  await expectBoth(`${server.urlOf("by_certificate")}?sslcert=${client}&sslkey=${clientKey}`, "encrypted");
  vi.stubEnv("PGSSLROOTCERT", otherAuthority);
  await expectBoth(url, "refused");
});

test("callers that arrive together all fall back, though the pool is smaller than their number", async () => {
  const db = open(`${withoutTls.url}?sslmode=prefer`, 3);
  const answers = await Promise.all(Array.from({ length: 20 }, () => db.query(question)));
  expect(answers.flat()).toEqual(Array(20).fill({ way: "plain" }));
});

test("a refusal names its cause and remedy, and counts as an outage", async () => {
  const url = server.urlOf("tls_only");
  for (const [refused, words] of [
    [`${url}?sslmode=verify-full`, /certificate.*sslrootcert/],
    [`${url}?sslmode=verify-ca&sslrootcert=${otherAuthority}`, /certificate.*sslrootcert/],
    [
      `${server.urlOf("tls_only", "127.0.0.1")}?sslrootcert=${authority}`,
      /does not match.*certificate lists/,
    ],
    [`${url}?sslmode=disable`, /no encryption.*accepts only TLS/],
    [`${withoutTls.url}?sslmode=require`, /does not support SSL.*Turn ssl on/],
    [server.urlOf("by_certificate"), /client certificate.*sslcert/],
    [url.replace(":right@", ":wrong@"), /password authentication failed.*Correct the user and password/],
    [`${withoutTls.url}_typo?sslmode=prefer`, /does not exist.*Create the database/],
    [`postgres://weave@127.0.0.1:${await freePort()}/weave`, /ECONNREFUSED.*Start PostgreSQL/],
  ]) {
    const error = await open(refused)
      .query("select 1")
      .catch((thrown) => thrown);
    expect(error.message).toMatch(words);
    expect(isOutage(error)).toBe(true);
  }
});

test("the commands take psql's URL, and doctor says how well it is protected", async () => {
  const run = (command, query) =>
    runWeave([command], { env: { WEAVE_DATABASE_URL: `${server.urlOf("tls_only")}?${query}` } });
  expect(await run("bootstrap", "sslmode=disable")).toMatchObject({
    status: 3,
    stderr: expect.stringMatching(/no encryption.*accepts only TLS/),
  });
  expect((await run("doctor", "sslmode=require")).stdout).toMatch(/encryption .*certificate is not verified/);
  expect((await run("doctor", "sslmode=verify-full")).stdout).toMatch(/^fail +database .*\n.*sslrootcert/m);
});

test.each([
  ["disable", "none", "warn"],
  ["require", "unverified", "warn"],
  [`require&sslrootcert=${authority}`, "authority", "ok"],
  [`verify-full&sslrootcert=${authority}`, "verified", "ok"],
])(
  "case %#: doctor warns of a weak connection only if it leaves the machine",
  async (mode, expected, remote) => {
    const encryption = await readEncryption(open(`${server.urlOf("either_way")}?sslmode=${mode}`).pool);
    expect(encryption).toBe(expected);
    expect(checkEncryption(encryption, false, "WEAVE_DATABASE_URL").status).toBe(remote);
    expect(checkEncryption(encryption, true, "WEAVE_DATABASE_URL").status).toBe("ok");
  },
);
