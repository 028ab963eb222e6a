import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createDatabase } from "../harness/index.ts";
import { startProgram } from "../harness/program.ts";

test("the program in docs/library.md serves a portal from an empty database, and exits on SIGTERM", async () => {
  const db = await createDatabase({ migrated: false });
  onTestFinished(() => db.drop());
  const page = readFileSync(new URL("../../docs/library.md", import.meta.url), "utf8");
  const [, program] = /```js\n(.*?)```/s.exec(page);
  const env = { DATABASE_URL: db.url, WEAVE_MASTER_KEY: Buffer.alloc(32, 1).toString("base64") };
  const app = await startProgram([process.execPath, "--input-type=module", "-e", program], env);
  onTestFinished(() => app.kill());

  const [, link] = /src="([^"]+)"/.exec(await (await fetch(`${app.url}/settings`)).text());
  expect(await (await fetch(app.url + link)).text()).toContain("/webhooks/console/assets/");
  expect(await app.kill("SIGTERM")).toBe(0);
});
