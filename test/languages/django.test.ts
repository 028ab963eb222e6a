import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { inRepository } from "../deploy/programs.ts";
import { runOnce } from "../harness/database.ts";
import { createDatabase, eventually } from "../harness/index.ts";
import { blocksUnder, newProject, slow } from "./tools.ts";

const [makeProject, settings] = blocksUnder("Make the project");
const [models] = blocksUnder("Emit an event");
const [tests, runTests] = blocksUnder("Test it");
const [commitTests, runInParallel] = blocksUnder("Tests that commit");

/** A project with an empty database, whose login has CREATEDB and CREATEROLE and is no superuser. */
async function emptyProject(context) {
  const project = newProject(context, "Python");
  const db = await createDatabase({ migrated: false });
  await runOnce(db.adminUrl, `alter role ${db.name} createdb`);
  onTestFinished(async () => {
    const kept = ["_1", "_2", ""].map((suffix) => `test_${db.name}${suffix}`);
    await runOnce(db.adminUrl, ...kept.map((name) => `drop database if exists ${name} with (force)`));
    await db.drop();
  });
  project.env.DATABASE_URL = db.url;
  return { project, db };
}

/** A command that keeps running, as in a terminal of its own. */
function inTerminal(project, command, env = {}) {
  const options = { cwd: project.folder, env: { ...project.env, ...env }, detached: true };
  const child = spawn("sh", ["-ec", command], options);
  const closed = once(child, "close");
  onTestFinished(async () => {
    if (child.exitCode === null) process.kill(-child.pid, "SIGKILL");
    await closed;
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const printed = (pattern) => output.match(pattern) ?? expect.fail(`No ${pattern} in:\n${output}`);
  return { printed: (pattern) => eventually(() => printed(pattern), { timeoutMs: 60_000 }) };
}

test("the docs show the files of the example project", () => {
  const example = (file) => readFileSync(inRepository(`examples/django/${file}`), "utf8");
  expect(example("shop/settings.py")).toContain(settings);
  expect([models, tests, commitTests]).toEqual(
    ["models", "tests", "test_commits"].map((name) => example(`invoices/${name}.py`)),
  );
});

test("the docs lead from an empty folder to a passing test and a webhook", slow, async (context) => {
  const { project, db } = await emptyProject(context);
  await project.shell(makeProject);
  appendFileSync(project.path("shop/settings.py"), settings);
  writeFileSync(project.path("invoices/models.py"), models);
  writeFileSync(project.path("invoices/tests.py"), tests);
  expect((await project.shell(runTests)).stderr).toMatch(/Ran 1 test .*\s+OK/);
  expect(await db.sql("select from weave.events")).toEqual([]);

  const [serve, listen, settle] = blocksUnder("Deliver it");
  const server = inTerminal(project, serve, { WEAVE_PORT: "0", WEAVE_METRICS_PORT: "0" });
  const [, url] = await server.printed(/"url":"([^"]+)"/);
  const written = readFileSync(project.path(".env"), "utf8");
  expect(written).toContain("http://127.0.0.1:8080");
  writeFileSync(project.path(".env"), written.replace("http://127.0.0.1:8080", url));
  const listener = inTerminal(project, `${listen.trim()} --port 0`);
  await listener.printed(/Listening on/);
  await project.shell(settle);
  await listener.printed(/verified +invoice\.settled/);
});

test("the example's tests pass in parallel, and again on the kept databases", slow, async (context) => {
  const { project } = await emptyProject(context);
  project.copy("examples/django");
  project.copy("test/languages/python/test_helpers.py", "invoices/test_helpers.py");
  await project.shell(makeProject.match(/^.*--print-sql.*$/m)[0]);

  for (const _time of [1, 2]) {
    const { stderr } = await project.shell(runInParallel);
    expect(stderr).toMatch(/Ran 7 tests .*\s+OK/);
    expect(stderr.match(/Preserving test database/g)).toHaveLength(3);
  }
});
