// The SQL of docs/operations.md, run as a managed service's administrator, who is no superuser. From
// PostgreSQL 16, CREATEROLE reaches only the roles that its holder made: newer-server.test.ts covers that
// where the local server is older, and WEAVE_POSTGRES_BIN runs this file on another one.
import { afterAll, expect, test } from "vitest";
import { docSnippet } from "../harness/doc-snippet.ts";
import { runOnce, runWeave } from "../harness/index.ts";
import { startPrivateServer } from "../harness/server.ts";

const server = await startPrivateServer();
afterAll(server.stop);
await runOnce(server.url, "create role administrator login createrole createdb password 'change-me'");

const urlOf = (username, database) =>
  Object.assign(new URL(server.url), { username, password: "change-me", pathname: database }).href;
const emit = "select weave.emit('default/default/default', 'order.paid', '{}')";

/** Follows the page, with every name of its own prefixed. */
async function install(name, firstStep) {
  const database = firstStep === "A database of its own" ? `${name}_weave` : `${name}_shop`;
  const documented = (heading) =>
    docSnippet("operations.md", heading)
      .replace(/\b(weave_(api|dispatcher|emitter))_weave\b/g, `$1_${database}`)
      .replace(/\b(weave_owner|weave|api|dispatcher|shop)\b/g, `${name}_$1`)
      .trim()
      .split("\n");
  await runOnce(urlOf("administrator", "postgres"), ...documented(firstStep));
  const run = (command, login = "weave_owner") =>
    runWeave([command], { env: { WEAVE_DATABASE_URL: urlOf(`${name}_${login}`, database) } });
  expect(await run("migrate")).toMatchObject({ status: 0, stdout: expect.stringContaining("pg_dump") });
  expect(await run("bootstrap")).toMatchObject({ status: 0 });
  await runOnce(urlOf(`${name}_weave_owner`, database), ...documented("Logins"));
  for (const login of ["api", "dispatcher"])
    expect((await run("doctor", login)).stdout).toMatch(/^ok +migrations/m);
  return { database, run, application: `${name}_shop` };
}

test("two installations are set up in one cluster, and each application can emit only into its own", async () => {
  await runOnce(urlOf("administrator", "postgres"), "create database production_shop");
  const staging = await install("staging", "A database of its own");
  const production = await install("production", "In your application's database");
  for (const [own, other] of [
    [staging, production],
    [production, staging],
  ]) {
    await runOnce(urlOf(own.application, own.database), emit);
    await expect(runOnce(urlOf(own.application, other.database), emit)).rejects.toMatchObject({
      code: "42501",
    });
  }
  await runOnce(
    urlOf("administrator", "postgres"),
    "create role later in role weave_emitter_production_shop",
  );
  expect((await production.run("doctor")).stdout).not.toContain("every installation");

  // The cluster-wide role still works, and doctor says what it reaches.
  await runOnce(urlOf("staging_weave_owner", "postgres"), "grant weave_emitter to staging_shop");
  await runOnce(urlOf(staging.application, production.database), emit);
  expect((await production.run("doctor")).stdout).toMatch(
    /^warn +roles .*staging_shop may emit into every installation/m,
  );
});
