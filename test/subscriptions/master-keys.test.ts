import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { runWeave, startInstallation } from "../harness/index.ts";
import { expectProblem, testReceiver } from "../harness/scenario.ts";

const newKey = randomBytes(32).toString("base64");

async function setUp() {
  const weave = await startInstallation({ dispatcher: false });
  onTestFinished(weave.stop);
  const receiver = await testReceiver();
  const { secret } = await weave.subscribeByUrl(receiver, { name: "orders", headers: { "X-Key": "k1" } });
  await weave.emit();
  return {
    weave,
    receiver,
    secret,
    run: (args, keys) =>
      runWeave(args, { env: { ...weave.settings, WEAVE_METRICS_PORT: "0", WEAVE_MASTER_KEY: keys } }),
    async expectSignedDelivery() {
      const [{ text, headers }] = await receiver.received();
      expect(new Webhook(secret).verify(text, headers)).toMatchObject({ type: "thing.happened" });
      expect(headers["x-key"]).toBe("k1");
    },
  };
}

test("after a rewrap, the new key alone is enough", async () => {
  const { weave, run, expectSignedDelivery } = await setUp();
  const rewrap = (keys) => run(["keys", "rewrap"], keys);
  expect(await rewrap(newKey)).toMatchObject({ status: 2, stderr: expect.stringContaining("lacks key") });
  const both = `${newKey},${weave.settings.WEAVE_MASTER_KEY}`;
  expect(await rewrap(both)).toMatchObject({ status: 0, stdout: expect.stringContaining("Moved 2 secrets") });

  await weave.startDispatcher({ WEAVE_MASTER_KEY: newKey });
  await expectSignedDelivery();
  expectProblem(await weave.request("GET", `${weave.E}/subscriptions/orders/secret`), 503, "WV-UNAVAILABLE");
});

test("a lost key stops the dispatcher until it is forgotten, and loses no delivery", async () => {
  const { weave, receiver, secret, run, expectSignedDelivery } = await setUp();
  const [{ key_id }] = await weave.db.sql("select key_id from weave.stored_secrets");
  expect(await run(["dispatcher"], newKey)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(key_id),
  });
  const forget = (keys) => run(["keys", "forget", key_id], keys);
  expect(await forget(weave.settings.WEAVE_MASTER_KEY)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("not lost"),
  });
  expect((await forget(newKey)).stdout).toContain("default/default/default  orders  lost: headers, signing");

  const env = { WEAVE_MASTER_KEY: newKey };
  const [api] = await Promise.all([weave.startApi(env), weave.startDispatcher(env)]);
  const post = (route, body) =>
    fetch(`${api.url}${weave.E}/${route}`, {
      method: "POST",
      headers: { authorization: `Bearer ${weave.token}` },
      body: JSON.stringify(body),
    }).then((response) => response.json());
  const again = {
    name: "orders",
    url: `${receiver.url}/hook`,
    event_types: ["*"],
    secret,
    headers: { "X-Key": "k1" },
  };
  expect(await post("subscriptions", again)).toMatchObject({ revision: 2, paused: true });
  await post("subscriptions/orders/resume", {});
  await expectSignedDelivery();
});
