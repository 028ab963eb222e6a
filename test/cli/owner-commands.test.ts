import { expect, onTestFinished, test } from "vitest";
import { createDatabase, runOnce, runWeave } from "../harness/index.ts";

test("bootstrap under the API's login says that it needs the owner, and shows no query", async () => {
  const db = await createDatabase();
  const username = `${db.name}_api`;
  await runOnce(db.adminUrl, `create role ${username} login password 'secret' in role weave_api_${db.name}`);
  onTestFinished(() => runOnce(db.adminUrl, `drop role ${username}`).then(db.drop));
  const url = Object.assign(new URL(db.url), { username, password: "secret" }).href;

  const { status, stderr } = await runWeave(["bootstrap"], { env: { WEAVE_DATABASE_URL: url } });
  expect(status).toBe(2);
  expect(stderr).toContain("the role that ran `weave migrate`");
  expect(stderr).not.toContain("insert into");
});
