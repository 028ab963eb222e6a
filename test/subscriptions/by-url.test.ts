import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { handleSecret } from "../harness/index.ts";
import { auditOf, expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { storedText } from "../harness/stored-text.ts";

const weave = sharedInstallation({ env: { WEAVE_LOG_LEVEL: "debug" } });
const longWait = { retry: { delays_seconds: [3_600] } };
const act = (tenant, action, body?) => tenant.ok("POST", `${tenant.E}/subscriptions/orders/${action}`, body);

test("the answer's secret signs, any 2xx acknowledges, and saving again keeps secret and headers", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver(() => 299);
  const url = `${receiver.url}/a%2Fb/?x=1&x='2'`;
  const first = await tenant.subscribeByUrl(receiver, {
    name: "orders",
    url,
    headers: { Authorization: "Key k1" },
  });
  expect(first).toMatchObject({
    url,
    format: "standard",
    statuses: null,
    retry: { give_up_seconds: 259_200 },
  });
  const second = await tenant.subscribeByUrl(receiver, { name: "orders", url });
  expect(second).toMatchObject({ revision: 2, secret: first.secret });

  await tenant.emit("invoice.paid", { n: 1 });
  await tenant.until({ status: "delivered" });
  const [request] = receiver.requests;
  expect(request).toMatchObject({ url: "/a%2Fb/?x=1&x=%272%27", headers: { authorization: "Key k1" } });
  expect(new Webhook(first.secret).verify(request.text, request.headers)).toMatchObject({ data: { n: 1 } });

  await tenant.subscribeByUrl(receiver, { name: "orders", url, headers: {} });
  await tenant.emit();
  expect((await receiver.received(2))[1].headers.authorization).toBeUndefined();
});

test("an address outside the operator's networks is refused when saved", async () => {
  for (const url of ["https://10.0.0.1/", "https://[fd00::1]/", "https://0xa.1/"]) {
    const response = await weave.request("POST", `${weave.E}/subscriptions`, {
      name: "a",
      url,
      event_types: ["never.sent"],
    });
    expectProblem(response, 422, "WV-VALIDATION", "/url");
  }
});

test("a wildcard matches whole words of application events, once", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl(await testReceiver(), {
    event_types: ["in_voice.*", "in_voice.paid", "order"],
  });
  const matches = {
    "in_voice.paid": 1,
    "in_voice.a.b": 1,
    order: 1,
    in_voice: 0,
    "inXvoice.a": 0,
    "in_voices.a": 0,
    "order.a": 0,
  };
  const found = {};
  for (const type of Object.keys(matches)) found[type] = (await tenant.emit(type)).deliveries;
  expect(found).toEqual(matches);
});

test("a test event goes to that subscription alone, whatever its types", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  await tenant.subscribeByUrl(receiver, { name: "everything" });
  await tenant.subscribeByUrl(receiver, { name: "orders", event_types: ["order.*"] });
  const { id, deliveries } = await act(tenant, "test");
  expect(deliveries).toBe(1);
  expect(await tenant.until({ status: "delivered" })).toMatchObject([
    { event_id: id, event_type: "weave.test", subscription_name: "orders" },
  ]);
});

test("a new URL takes over waiting and pending deliveries, and the old one gets no more", async () => {
  const tenant = await weave.newTenant();
  const [old, fresh] = [await testReceiver(() => 500), await testReceiver()];
  await tenant.subscribeByUrl(old, { name: "orders", ...longWait });
  const waiting = await tenant.emit();
  await tenant.until({ status: "retry" });
  await act(tenant, "pause");
  const pending = await tenant.emit();
  const edited = await tenant.subscribeByUrl(fresh, { name: "orders" });
  await act(tenant, "resume");

  await tenant.until({ status: "delivered" }, 2);
  expect(fresh.requests.map(({ headers }) => headers["webhook-id"]).sort()).toEqual([waiting.id, pending.id]);
  expect(old.requests).toHaveLength(1);
  const deliveries = await tenant.deliveries();
  expect(deliveries.map(({ event_id }) => event_id)).toEqual([pending.id, waiting.id]);
  expect(await tenant.attempts(deliveries[1])).toMatchObject([
    { revision: 1, http_status: 500 },
    { revision: 2, subscription_id: edited.id, outcome: "ACK" },
  ]);
});

test("disabling stops requests at once, and a replay after saving again recovers them", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  await tenant.subscribeByUrl(receiver, { name: "orders" });
  await act(tenant, "pause");
  await tenant.emit();
  await act(tenant, "disable");
  await act(tenant, "resume");
  await tenant.until({ code: "SUBSCRIPTION_DISABLED" });
  expect(receiver.requests).toEqual([]);
  for (const action of ["test", "replay"]) {
    expectProblem(
      await tenant.request("POST", `${tenant.E}/subscriptions/orders/${action}`),
      409,
      "WV-DELIVERY-STATE",
    );
  }

  await tenant.subscribeByUrl(receiver, { name: "orders" });
  expect((await act(tenant, "replay")).processed).toBe(1);
  await tenant.until({ status: "delivered" });
});

test("a secret is shown only by the audited route, and is in no table, list or log", async () => {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  const apiKey = "customer-api-key-5531";
  const { secret } = await tenant.subscribeByUrl(receiver, {
    name: "orders",
    headers: { "X-Api-Key": apiKey },
  });
  await tenant.subscribe(receiver);
  const rotated = await act(tenant, "secret/rotate");
  const reader = await tenant.member(["deployer"]);
  const revealed = await tenant.at(reader).ok("GET", `${tenant.E}/subscriptions/orders/secret`);
  expect(revealed).toMatchObject({
    secret: rotated.secret,
    previous: [{ secret, expires_at: expect.any(String) }],
  });
  expect(await auditOf(tenant, "subscription.secret.reveal")).toMatchObject([{ principal_id: reader.id }]);
  await tenant.emit();
  await tenant.until({ status: "delivered" }, 2);

  const texts = [
    weave.api.output(),
    weave.dispatcher.output(),
    (await tenant.request("GET", `${tenant.E}/subscriptions`)).text,
    await storedText(weave.db),
  ];
  const everything = texts.join("\n");
  expect(everything).toContain(receiver.url);
  const keys = [secret, rotated.secret].map((value) => value.replace("whsec_", ""));
  for (const value of [...keys, apiKey, handleSecret, reader.token, weave.settings.WEAVE_MASTER_KEY]) {
    for (const encoding of ["utf8", "hex", "base64"]) {
      expect(everything.includes(Buffer.from(value).toString(encoding)), value).toBe(false);
    }
  }
});
