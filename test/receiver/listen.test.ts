import { verify } from "@weave-outbox/receiver";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { explicitMode } from "../cli/terminal.ts";
import {
  eventually,
  handleSecret,
  runWeave,
  startInstallation,
  startReceiver,
  weaveBin,
} from "../harness/index.ts";
import { startProgram } from "../harness/program.ts";

const weave = await startInstallation();
afterAll(() => weave.stop());

const platformOf = (tenant) => explicitMode(weave.url, tenant);

async function listen(args: string[], env: object) {
  const listener = await startProgram([process.execPath, weaveBin, "listen", ...args], env);
  onTestFinished(() => listener.kill());
  return { ...listener, printed: (text) => eventually(() => expect(listener.output()).toContain(text)) };
}

test("subscribes itself, prints exact and harmless text, and unsubscribes when stopped", async () => {
  const tenant = await weave.newTenant();
  const listener = await listen(["--port", "0"], platformOf(tenant));
  const data = '{"n":1152921506151679042,\n"s":"\u009b2J"}';
  const { id } = await tenant.ok("POST", `${tenant.E}/events`, `{"type":"a.b","data":${data}}`);
  await listener.printed(`verified  a.b  ${id}`);
  await listener.printed('{"n":1152921506151679042, "s":"\\u009b2J"}');
  await tenant.until({ status: "delivered" });

  expect(await listener.kill("SIGINT")).toBe(0);
  expect(listener.output()).not.toContain("whsec_");
  expect((await tenant.emit()).deliveries).toBe(0);
});

test("takes the secret, format and port of a subscription, and forwards until the application accepts", async () => {
  const [tenant, spare] = [await weave.newTenant(), await startReceiver()];
  const app = await startReceiver(() => (app.requests.length === 1 ? 500 : 200));
  onTestFinished(app.stop);
  const { name, secret } = await tenant.subscribeByUrl(spare, {
    format: "weave",
    retry: { delays_seconds: [0] },
  });
  await spare.stop();
  const listener = await listen(
    ["--subscription", name, "--forward", `${app.port}/in?x=1`],
    platformOf(tenant),
  );
  const { id } = await tenant.emit();

  expect(await tenant.until({ status: "delivered" })).toMatchObject([{ attempts: 2 }]);
  await listener.printed("returned 500");
  expect(
    app.requests.map((request) => [request.url, verify(request, { secret, format: "weave" }).id]),
  ).toEqual(Array(2).fill(["/in?x=1", id]));
});

test.each(["standard", "weave", "plain"])(
  "follows a rotation in %s, and fails no attempt",
  async (format) => {
    const tenant = await weave.newTenant();
    const own = await listen(["--port", "0", "--format", format], platformOf(tenant));
    const spare = await startReceiver();
    const { name } = await tenant.subscribeByUrl(spare, { format });
    await spare.stop();
    const named = await listen(["--subscription", name], platformOf(tenant));
    for (const rotated of [name, `listen-${new URL(own.url).port}`]) {
      await tenant.ok("POST", `${tenant.E}/subscriptions/${rotated}/secret/rotate`, {
        expire_previous: true,
      });
    }
    await tenant.emit("a.b", { text: "x".repeat(500_000) });

    expect(await tenant.until({ status: "delivered" }, 2)).toMatchObject([{ attempts: 1 }, { attempts: 1 }]);
    expect(own.output() + named.output()).not.toContain("Not acknowledged");
    expect((await fetch(named.url, { method: "POST", body: "{}" })).status).toBe(401);
    await named.printed("Not acknowledged");
  },
);

test("verifies Ed25519 with a subscription's public key, through a rotation", async () => {
  const [tenant, spare] = [await weave.newTenant(), await startReceiver()];
  const { name } = await tenant.subscribeByUrl(spare, { signing: "ed25519" });
  await spare.stop();
  const listener = await listen(["--subscription", name], platformOf(tenant));
  await tenant.ok("POST", `${tenant.E}/subscriptions/${name}/secret/rotate`, { expire_previous: true });
  const { id } = await tenant.emit();
  await listener.printed(`verified  thing.happened  ${id}`);
  expect(await tenant.until({ status: "delivered" })).toMatchObject([{ attempts: 1 }]);
});

test("takes a secret from the environment, prints JSON, and says why it refuses", async () => {
  const tenant = await weave.newTenant();
  const listener = await listen(["--port", "0", "--format", "weave", "--output", "json"], {
    WEAVE_LISTEN_SECRET: handleSecret,
  });
  await tenant.subscribe(listener);
  await tenant.subscribeByUrl(listener);
  const { id } = await tenant.emit();
  await listener.printed(`{"id":"${id}","type":"thing.happened","body":{"eventId":"${id}"`);
  await listener.printed("Not acknowledged: The request has the headers of format standard");
});

test.each([
  [["--secret-file", "-", "--port", "0"], /must be whsec_/],
  [["--secret-file", "-", "--port", new URL(weave.url).port], /EADDRINUSE.*--port/],
  [["--forward", "https://receiver.invalid"], /local port/],
  [["--subscription", "orders", "--format", "plain"], /cannot be used with/],
])("refuses %j", async (args, message) => {
  const { status, stderr } = await runWeave(["listen", ...args], { stdin: "whsec_\n" });
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
