import { createHandler, verify } from "@weave-outbox/receiver";
import { createClient, rawJson } from "@weave-outbox/sdk";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { eventually, runWeave, startInstallation, startReceiver } from "../harness/index.ts";

const weave = await startInstallation();
afterAll(() => weave.stop());

async function setUp(handler?) {
  const [tenant, receiver] = await Promise.all([weave.newTenant(), startReceiver(handler)]);
  onTestFinished(receiver.stop);
  const [name, project, environment] = tenant.scope.split("/");
  const sdk = createClient({ baseUrl: weave.url, token: tenant.token, tenant: name, project, environment });
  return { tenant, receiver, sdk };
}

const emitters = {
  SQL: async (tenant, data) =>
    (await weave.db.sql("select weave.emit($1, 'a.b', $2) as id", [tenant.scope, data]))[0].id,
  HTTP: async (tenant, data) =>
    (await tenant.ok("POST", `${tenant.E}/events`, `{"data":${data},"type":"a.b"}`)).id,
};
const framed = {
  plain: (data) => data,
  standard: (data) => `,"data":${data}}`,
  weave: (data) => `,"payload":${data},"resource_id":`,
};

describe.each([
  '{"z":1,"10":2,"a":1.0,"2":3}',
  '{"n":1152921506151679042}',
  '{"s":"a\\u0000b","lone":"\\ud800"}',
  '{"s": "é😀"}',
])("data %s", (data) => {
  test.each(Object.entries(emitters))(
    "by %s is the same on first send, retry and replay, and read back",
    async (_, emit) => {
      const sends = (url) => receiver.requests.filter((request) => request.url === url);
      const { tenant, receiver, sdk } = await setUp(({ url }) => (sends(url).length === 1 ? 503 : 204));
      const secrets = {};
      for (const format of Object.keys(framed)) {
        const options = {
          name: format,
          format,
          url: `${receiver.url}/${format}`,
          retry: { delays_seconds: [0] },
        };
        secrets[format] = (await tenant.subscribeByUrl(receiver, options)).secret;
      }
      const id = await emit(tenant, data);
      await tenant.until({ status: "delivered" }, 3);
      for (const name of Object.keys(framed)) await sdk.replaySubscription(name, { include_delivered: true });
      await receiver.received(9);

      for (const [format, frame] of Object.entries(framed)) {
        const [first, ...later] = sends(`/${format}`).map((sent) =>
          verify(sent, { secret: secrets[format], format }),
        );
        expect(first).toMatchObject({
          id,
          data: JSON.parse(data),
          body: expect.stringContaining(frame(data)),
        });
        expect(later).toEqual([first, first]);
      }
      expect((await tenant.request("GET", `${tenant.E}/events/${id}`)).text).toContain(`"data":${data}`);
      expect((await tenant.request("GET", `${tenant.E}/events`)).text).toContain(`"data":${data}`);
      expect((await sdk.readEvent(id)).data.text).toBe(data);
    },
  );
});

test.each(["json", "table"])("the CLI keeps all 19 digits in its %s output", async (output) => {
  const data = '{"n":1152921506151679042}';
  const env = { WEAVE_BASE_URL: weave.url, WEAVE_ACCESS_TOKEN: weave.token };
  const scope = ["--tenant", "default", "--project", "default", "--environment", "default"];
  const emitted = await runWeave(["events", "emit", "a.b", "--data", data, "--output", "json", ...scope], {
    env,
  });
  const read = await runWeave(
    ["events", "read", JSON.parse(emitted.stdout).id, "--output", output, ...scope],
    { env },
  );
  expect(read.stdout).toContain(data);
});

test("Content-Length counts bytes, and chunks that split a character still verify", async () => {
  const { tenant, receiver } = await setUp();
  const { secret } = await tenant.subscribeByUrl(receiver, { format: "plain" });
  await tenant.emit("a.b", { s: "é😀" });
  const [{ headers, body }] = await receiver.received();
  expect(headers["content-length"]).toBe("14");

  const accepted = [];
  const handle = createHandler({ secret, format: "plain", accept: (event) => accepted.push(event.data) });
  const byteByByte = ReadableStream.from([...body].map((byte) => Uint8Array.of(byte)));
  await handle(new Request(receiver.url, { method: "POST", headers, body: byteByByte, duplex: "half" }));
  expect(accepted).toEqual([{ s: "é😀" }]);
});

test.each([
  ['{"k":"v"}', '"{\\"k\\":\\"v\\"}"'],
  [rawJson('{"k":"v"}'), '{"k":"v"}'],
])("the SDK sends a string as a JSON string, and rawJson as it is: %j", async (data, body) => {
  const { tenant, receiver, sdk } = await setUp();
  await tenant.subscribeByUrl(receiver, { format: "plain" });
  await sdk.emitEvent({ type: "a.b", data });
  expect((await receiver.received())[0].text).toBe(body);
});

test("a rotation after a short overlap has ended gets the full default overlap", async () => {
  const { tenant, receiver, sdk } = await setUp();
  const { name } = await tenant.subscribeByUrl(receiver);
  const second = await sdk.rotateSecret(name, { overlap_seconds: 1 });
  await eventually(async () => (await sdk.revealSecret(name)).previous.length === 0);
  const third = await sdk.rotateSecret(name, {});
  await tenant.emit();

  const [request] = await receiver.received();
  expect(request.headers["webhook-signature"].split(" ")).toHaveLength(2);
  for (const { secret } of [second, third]) expect(verify(request, { secret }).type).toBe("thing.happened");
  const { previous } = await sdk.revealSecret(name);
  expect(
    previous.map(({ expires_at }) => Math.round((Date.parse(expires_at) - Date.now()) / 3_600_000)),
  ).toEqual([24]);
});

test("twenty parallel requests with one idempotency key make one event", async () => {
  const { tenant, receiver } = await setUp();
  await tenant.subscribeByUrl(receiver);
  const answers = await Promise.all(
    Array.from({ length: 20 }, () => tenant.emit("a.b", {}, { idempotency_key: "k" })),
  );
  const { items } = await tenant.ok("GET", `${tenant.E}/events`);
  expect(items).toHaveLength(1);
  expect(answers).toEqual(Array(20).fill({ id: items[0].id, deliveries: 1 }));
  expect(await tenant.deliveries()).toHaveLength(1);
});
