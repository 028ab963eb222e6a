import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { connect } from "./database.ts";
import { eventually } from "./eventually.ts";
import { startInstallation } from "./installation.ts";
import { startReceiver } from "./receiver.ts";

/** One attempt and no more, so that a failure is an incident at once. */
export const noRetries = { retry: { delays_seconds: [] } };

/** One installation for a whole test file. The object is filled in before the first test. */
export function sharedInstallation(options = {}) {
  const weave = {};
  beforeAll(async () => {
    Object.assign(weave, await startInstallation(options));
  });
  afterAll(() => weave.stop());
  return weave;
}

/** A receiver that stops with the test. */
export async function testReceiver(handler?) {
  const receiver = await startReceiver(handler);
  onTestFinished(receiver.stop);
  return receiver;
}

/** A transaction of the database's owner, rolled back with the test unless it commits first. */
export async function openTransaction(db) {
  const client = await connect(db.url);
  onTestFinished(() => client.end());
  await client.query("begin");
  return client;
}

export function someoneWaitsForALock(db) {
  const waiters = `select from pg_locks join pg_stat_activity using (pid)
                   where not granted and datname = current_database()`;
  return eventually(async () => (await db.sql(waiters)).length > 0, { intervalMs: 2 });
}

/** Another environment of a tenant, and of another project if one is named. */
export async function addEnvironment(tenant, name, project = "default") {
  const { id: project_id } = await tenant.ok("POST", `${tenant.T}/projects`, { name: project });
  const P = `${tenant.T}/projects/${project_id}`;
  const { id: environment_id } = await tenant.ok("POST", `${P}/environments`, { name });
  return tenant.at({ project_id, environment_id });
}

/** Checks a whole problem response, and with `path` that a diagnostic points there. */
export function expectProblem(response, status, code, path?) {
  expect(response.body).toEqual({
    status,
    code,
    message: expect.any(String),
    request_id: response.headers.get("x-weave-request-id"),
    diagnostics:
      path === undefined
        ? expect.any(Array)
        : expect.arrayContaining([{ path, message: expect.any(String) }]),
  });
  expect(response.status).toBe(status);
  expect(response.headers.get("content-type")).toMatch(/^application\/problem\+json/);
}

export async function auditOf(tenant, action) {
  return (await tenant.ok("GET", `${tenant.T}/audit?action=${action}`)).items;
}

/** Opens the breakers of a tenant's subscriptions as a day of failures would, with no probe due for an hour. */
export function openBreakers(weave, { tenant_id }) {
  return weave.db.sql(
    `update weave.flows
     set failures = 5, failing_since = now() - interval '1 day', probe_at = now() + interval '1 hour',
         early_probe_after = weave.time_ordered_id(now() + interval '1 hour')
     where tenant_id = $1`,
    [tenant_id],
  );
}
