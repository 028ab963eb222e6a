// Runs the code of docs/testing.md as a reader would: in a folder of its own, under node:test.
import { randomBytes } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { migrate } from "@weave-outbox/server";
import { afterAll, expect, test } from "vitest";
import { inRepository, run, testFolder } from "../deploy/programs.ts";
import { createLogin } from "../emit/login.ts";
import { docSnippet } from "../harness/doc-snippet.ts";
import { connect, createDatabase } from "../harness/index.ts";
import { shellIn } from "../platform/dev-process.ts";

const db = await createDatabase({ migrated: false });
await migrate({ databaseUrl: db.url, scope: "default/default/default" });
const app = await createLogin(db.adminUrl, [`weave_emitter_${db.name}`]);
const weave = await createLogin(db.adminUrl, [`weave_api_${db.name}`, `weave_dispatcher_${db.name}`]);
const env = {
  DATABASE_URL: app.url,
  WEAVE_DATABASE_URL: weave.url,
  WEAVE_MASTER_KEY: randomBytes(32).toString("base64"),
};

afterAll(async () => {
  await app.drop();
  await weave.drop();
  await db.drop();
});

const under = (heading) => docSnippet("testing.md", heading);

/** Resolves only once the process has exited by itself. */
function runExample(code) {
  const folder = testFolder();
  const inFolder = (name) => path.join(folder, name);
  mkdirSync(inFolder("node_modules"));
  symlinkSync(inRepository("."), inFolder("node_modules/weave-outbox"));
  for (const name of ["node_modules/pg", "node_modules/supertest"])
    symlinkSync(inRepository(name), inFolder(name));
  writeFileSync(inFolder("package.json"), '{"type": "module"}');
  writeFileSync(inFolder("shop.js"), under("Testing your application"));
  writeFileSync(inFolder("shop.test.js"), code);
  return run(process.execPath, ["--test-reporter=tap", "shop.test.js"], shellIn(folder, env));
}

test.each(["What a transaction emitted", "What a request committed", "What a customer receives"])(
  "the example under %s passes",
  async (heading) => {
    expect((await runExample(under(heading))).stdout).toContain("# pass 1\n");
  },
);

test("a wrong expectation fails with the message that the page shows", async () => {
  const wrong = under("What a transaction emitted").replace("{ id: 1042 }", "{ id: 7 }");
  const failure = await runExample(wrong).catch((error) => error);
  expect(failure.code).toBe(1);
  for (const line of under("Assertions").split("\n")) expect(failure.stdout).toContain(line);
});

test("the SQL example shows its event", async () => {
  const client = await connect(app.url);
  const [, , { rows }] = await client
    .query(under("From SQL and other languages"))
    .finally(() => client.end());
  expect(rows).toMatchObject([{ type: "order.paid", data: { id: 1042 } }]);
});
