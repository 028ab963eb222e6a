import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { migrate, thisRelease } from "@weave-outbox/store";
import { expect, onTestFinished, test } from "vitest";
import { startProgram } from "../harness/program.ts";
import { startProxy } from "../harness/proxy.ts";
import { testReceiver } from "../harness/scenario.ts";
import { keepingLogger, serve, sharedDatabase } from "./fixtures.ts";

const db = sharedDatabase();
const run = promisify(execFile);

test("two instances change nothing global, and the process exits by itself once they stop", async () => {
  const [receiver, collector] = [await testReceiver(), await testReceiver(() => 200)];
  const input = { options: db.options({ logLevel: "info" }), receiverUrl: receiver.url };
  const { stdout, stderr } = await run(
    process.execPath,
    [fileURLToPath(new URL("guest.js", import.meta.url)), JSON.stringify(input)],
    // Under the minute for which an idle database connection would be kept.
    { env: { ...process.env, OTEL_EXPORTER_OTLP_ENDPOINT: collector.url }, timeout: 50_000 },
  );
  const { before, during } = JSON.parse(stdout.trim().split("\n").at(-1));
  expect(during).toEqual(before);
  expect(stderr).toBe("");
  expect(receiver.requests).toHaveLength(1);
  expect(collector.requests.map(({ url }) => url)).toEqual(["/v1/traces"]);
});

test("a start that fails leaves nothing to keep the process alive", async () => {
  const program = `import { startWeave } from "@weave-outbox/server";
    await startWeave(JSON.parse(process.argv[1])).catch(({ message }) => console.log(message));`;
  const options = JSON.stringify(db.options({ scope: "nobody/shop/live", port: 0, metricsPort: 0 }));
  const { stdout } = await run(process.execPath, ["--input-type=module", "-e", program, options], {
    timeout: 50_000,
  });
  expect(stdout).toContain("no tenant named");
});

test("the process also exits by itself if the database has gone silent", async () => {
  const { hostname: host, port } = new URL(db.url);
  const proxy = await startProxy(() => ({ host, port }));
  onTestFinished(proxy.stop);
  const program = `import { startWeave } from "@weave-outbox/server";
    const weave = await startWeave(JSON.parse(process.argv[1]));
    process.once("SIGTERM", () => weave.stop());
    console.log("Listening on nothing");`;
  const options = db.options({ databaseUrl: proxy.route(db.url), dispatchShutdownGraceMs: 100 });
  const app = await startProgram(
    [process.execPath, "--input-type=module", "-e", program, JSON.stringify(options)],
    {},
  );
  onTestFinished(() => app.kill());
  proxy.stall();
  expect(await app.kill("SIGTERM")).toBe(0);
});

test("when a later release's schema no longer serves it, it stops, says why, and leaves the application running", async () => {
  const logger = keepingLogger();
  const weave = await db.start({ logger, logLevel: "error", basePath: "/hooks" });
  const origin = await serve((request, response) =>
    weave.handler(request, response, () => response.end("open")),
  );
  const release = await thisRelease();
  await migrate(db.url, { release: { ...release, version: "9.0.0", oldestServed: "9.0.0" } });

  const reason = await weave.halted;
  expect(reason.message).toContain("9.0.0");
  expect(logger.lines).toContainEqual([
    "error",
    expect.stringContaining("cannot go on"),
    { err: expect.objectContaining({ message: reason.message }) },
  ]);
  expect(await weave.ready()).toBe(false);
  expect((await fetch(`${origin}/hooks/health/ready`)).status).toBe(503);
  expect(await (await fetch(`${origin}/orders`)).text()).toBe("open");
});
