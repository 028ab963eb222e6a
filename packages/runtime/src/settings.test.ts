import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { loadSettings, SettingError } from "./settings.ts";

const url = "postgres://weave:hunter2@db/weave";
const load = (env = {}) => loadSettings({ WEAVE_DATABASE_URL: url, ...env });
const grant = { scope: "a/b/c", handle: "key", provider: "env", locator: "WEAVE_CONNECTION_SECRET_KEY" };
const grants = (changes) => JSON.stringify([{ ...grant, ...changes }]);

test("the defaults listen on loopback and allow no private network", () => {
  expect(load()).toMatchObject({
    host: "127.0.0.1",
    port: 8080,
    metricsPort: 9464,
    masterKeys: [],
    secretGrants: [],
    httpPrivateNetworks: [],
    urlPrivateNetworks: [],
    maxActiveSubscriptions: 64,
    dispatch: { pollMs: 1000, leaseMs: 30_000, attemptMs: 15_000, credentialMs: 5000, httpMs: 5000 },
  });
});

test("a byte-order mark, a line ending, letter case and an empty value change nothing", () => {
  const clean = { WEAVE_PORT: "81", WEAVE_SCHEDULER_ENABLED: "false", WEAVE_LOG_LEVEL: "warn" };
  const untidy = { WEAVE_PORT: "81\r\n", WEAVE_SCHEDULER_ENABLED: "False", WEAVE_LOG_LEVEL: " WARN" };
  expect(load({ ...untidy, WEAVE_SECRET_GRANTS: `\ufeff${grants({})}\r\n`, WEAVE_HOST: "" })).toEqual(
    load({ ...clean, WEAVE_SECRET_GRANTS: grants({}) }),
  );
});

test("master keys keep their order", () => {
  const keys = [randomBytes(32), randomBytes(32)];
  const WEAVE_MASTER_KEY = keys.map((key) => key.toString("base64")).join(", ");
  expect(load({ WEAVE_MASTER_KEY }).masterKeys).toEqual(keys);
});

test.each([
  "postgres://weave@/weave?host=/run/postgresql",
  "postgres:///weave?host=/run/postgresql",
  "postgres://weave@%2Frun%2Fpostgresql:5432/weave",
  "postgresql://weave:p@s,s w%2F@[::1]/weave?sslmode=verify-full&sslrootcert=system",
])("%s is a database URL", (databaseUrl) => {
  expect(load({ WEAVE_DATABASE_URL: databaseUrl })).toMatchObject({ databaseUrl });
});

test("a dispatcher needs only its own URL", () => {
  expect(loadSettings({ WEAVE_SCHEDULER_DATABASE_URL: url }).schedulerDatabaseUrl).toBe(url);
});

test.each([
  ["WEAVE_DATABASE_URL", "", "is required"],
  ["WEAVE_DATABASE_URL", "mysql://db", "must be a URL"],
  ["WEAVE_DATABASE_URL", "postgres://weave:p/ss@db/weave", "percent-encoded"],
  ["WEAVE_DATABASE_URL", "postgres://weave:12#4@db/weave", "percent-encoded"],
  ["WEAVE_DATABASE_URL", "postgres://weave@one,two/weave", "one host"],
  ["WEAVE_DATABASE_URL", "postgres://weave@one:5432,two:5432/weave", "one host"],
  ["WEAVE_DATABASE_URL", `${url}?sslmode=require&sslrootcert=system`, "needs sslmode=verify-full"],
  ["WEAVE_DATABASE_URL", `${url}?sslmode=no-verify`, "sslmode must be one of"],
  ["WEAVE_DATABASE_URL", `${url}?sslmode=require&sslrootcert=/no/ca.pem`, "/no/ca.pem, which does not exist"],
  ["WEAVE_PORT", "tcp://10.0.0.1:8080", "whole number"],
  ["WEAVE_PORT", "65536", "0 to 65535"],
  ["WEAVE_SCHEDULER_ENABLED", "perhaps", "true or false"],
  ["WEAVE_MASTER_KEY", "c2hvcnQ=", "32 bytes"],
  ["WEAVE_HTTP_PRIVATE_NETWORKS", "10.0.0.0/8", "must be JSON"],
  ["WEAVE_URL_PRIVATE_NETWORKS", '["10.0.0.0"]', "CIDR"],
  ["WEAVE_SECRET_GRANTS", grants({ locator: "HOME" }), "WEAVE_CONNECTION_SECRET_"],
  ["WEAVE_SECRET_GRANTS", grants({ scope: "a/b" }), "tenant/project/environment"],
  ["WEAVE_DISPATCH_MAX_IN_FLIGHT", "1.5", "whole number"],
  ["WEAVE_DISPATCH_LEASE_MS", "15000", "more than WEAVE_DISPATCH_ATTEMPT_MS"],
  ["WEAVE_DISPATCH_ATTEMPT_MS", "9999", "at least WEAVE_DISPATCH_CREDENTIAL_MS plus"],
  ["WEAVE_DISPATCH_POL_MS", "100", "no such setting"],
])("%s=%s is refused by name", (name, value, reason) => {
  expect(() => load({ [name]: value })).toThrow(SettingError);
  expect(() => load({ [name]: value })).toThrow(new RegExp(`^${name}.*${reason}`));
});

test("a file grant needs a root", () => {
  expect(() => load({ WEAVE_SECRET_GRANTS: grants({ provider: "file" }) })).toThrow(/^WEAVE_SECRET_ROOT/);
});

test("every fault is reported at once, and none repeats its value", () => {
  const names = ["WEAVE_DATABASE_URL", "WEAVE_SECRET_GRANTS", "WEAVE_MASTER_KEY"];
  const loadAll = () => loadSettings(Object.fromEntries(names.map((name) => [name, "hunter2"])));
  expect(loadAll).toThrow(new RegExp(names.join(".*\n")));
  expect(loadAll).not.toThrow("hunter2");
});
