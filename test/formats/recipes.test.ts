// Runs the code in docs/receiving.md as a reader would paste it.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createHandler, toNodeListener } from "@weave-outbox/receiver";
import express from "express";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { docSnippet } from "../harness/doc-snippet.ts";
import { eventually, startInstallation } from "../harness/index.ts";
import { startProgram } from "../harness/program.ts";

const weave = await startInstallation();
await weave.db.sql("create table settled_invoices (id text)");
afterAll(() => weave.stop());

const secret = `whsec_${randomBytes(32).toString("base64")}`;
const post = (url: string, body: string) =>
  fetch(`${url}/hooks`, { method: "POST", body, headers: { "content-type": "application/json" } });

/** Has one event acknowledged twice, and another, signed with a different secret, refused. */
async function exercise(server: { url: string }, id: string, format = "standard") {
  const tenant = await weave.newTenant();
  const options = { url: `${server.url}/hooks`, format, retry: { delays_seconds: [] } };
  await tenant.subscribeByUrl(server, { ...options, secret, event_types: ["invoice.settled"] });
  await tenant.subscribeByUrl(server, { ...options, event_types: ["invoice.voided"] });
  await tenant.ok("POST", `${tenant.E}/events`, `{"type":"invoice.settled","data":{"n": 1.0,"id":"${id}"}}`);
  await tenant.emit("invoice.voided", { id });

  const [delivered] = await tenant.until({ status: "delivered" });
  await tenant.ok("POST", `${tenant.E}/deliveries/${delivered.id}/resend`, {});
  await eventually(async () =>
    expect(await tenant.attempts(delivered)).toMatchObject([{ outcome: "ACK" }, { outcome: "ACK" }]),
  );
  const [refused] = await tenant.until({ status: "incident" });
  expect(await tenant.attempts(refused)).toMatchObject([{ http_status: 401 }]);
}

test.each(["node:http", "Express", "Fastify"])("%s", async (heading) => {
  const program = [
    docSnippet("receiving.md", "A handler"),
    docSnippet("receiving.md", heading),
    'server.on("listening", () => console.log("Listening on http://127.0.0.1:" + server.address().port));',
  ].join("\n");
  const server = await startProgram([process.execPath, "--input-type=module", "-e", program], {
    DATABASE_URL: weave.db.url,
    WEBHOOK_SECRET: secret,
  });
  onTestFinished(() => server.kill());

  expect((await post(server.url, "1".repeat(2 ** 21 + 1))).status).toBe(413);
  await exercise(server, `${heading} é😀`);
  expect(await weave.db.sql("select from settled_invoices where id = $1", [`${heading} é😀`])).toHaveLength(
    1,
  );

  const tenant = await weave.newTenant();
  const subscription = await tenant.subscribeByUrl(server, { url: `${server.url}/hooks`, secret });
  await tenant.ok("POST", `${tenant.E}/subscriptions/${subscription.id}/test`, {});
  await tenant.until({ status: "delivered" });
  expect(await weave.db.sql("select from settled_invoices where id is null")).toHaveLength(0);
});

test.each(["weave", "plain"])("Python verifies %s", async (format) => {
  const folder = mkdtempSync(join(tmpdir(), "weave-python-"));
  const script = docSnippet("receiving.md", "Other languages");
  const server = await startProgram(
    ["python3", "-c", script],
    { WEBHOOK_SECRET: secret, WEBHOOK_FORMAT: format },
    folder,
  );
  onTestFinished(async () => {
    await server.kill();
    rmSync(folder, { recursive: true });
  });

  await exercise(server, "é😀", format);
  const readInbox =
    "import sqlite3\nfor (data,) in sqlite3.connect('inbox.db').execute('select data from inbox'): print(data)";
  expect(JSON.parse(`${execFileSync("python3", ["-c", readInbox], { cwd: folder })}`)).toEqual({
    n: 1,
    id: "é😀",
  });
});

test("a body parser ahead of the handler is named as the cause", async () => {
  const handler = createHandler({ secret, accept: () => expect.unreachable(), onError: () => {} });
  const server = express().use(express.json()).post("/hooks", toNodeListener(handler)).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const response = await post(`http://127.0.0.1:${server.address().port}`, "{}");
  expect([response.status, await response.json()]).toMatchObject([500, { code: "body-not-raw" }]);
});
